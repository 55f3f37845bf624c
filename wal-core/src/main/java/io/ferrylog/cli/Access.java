package io.ferrylog.cli;

import io.ferrylog.Keyring;
import io.ferrylog.WalView;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.read.ObservedLog;
import io.ferrylog.internal.stream.ObservedStreams;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import javax.crypto.SecretKey;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * A log, and the keys for its payloads if the user has given any.
 *
 * @param isLocked whether it is encrypted and they have not
 */
record Access(Path directory, @Nullable Keyring keys, boolean isLocked) {
  /** The flag of the commands that look into payloads. */
  static final class Flag {
    @Option(
        names = "--keystore",
        paramLabel = "FILE",
        description =
            "The keys of an encrypted log, as PKCS12 or JCEKS. The password is taken from "
                + Terminal.PASSWORD_VARIABLE
                + ", or asked for.")
    private @Nullable Path file;

    boolean isGiven() {
      return file != null;
    }

    /** Returns the keys by alias, or none if the flag was not given. */
    Map<String, SecretKey> read(Terminal terminal) throws IOException {
      return file == null ? Map.of() : KeyStoreKeys.read(file, terminal);
    }
  }

  /** The current key is the one that the log was last written with, if that is among them. */
  static Access to(LogDirectory directory, Map<String, SecretKey> keys) throws IOException {
    try (ObservedLog log = new ObservedLog(directory)) {
      if (!log.state().isEncrypted() || keys.isEmpty()) {
        return new Access(directory.path(), null, log.state().isEncrypted());
      }
      String lastId = log.chain().head().packing().keyId();
      SecretKey current =
          keys.values().stream()
              .max(Comparator.comparing(key -> Keyring.idOf(key).equals(lastId)))
              .orElseThrow();
      return new Access(
          directory.path(), Keyring.of(current, keys.values().toArray(SecretKey[]::new)), false);
    }
  }

  Access checkUnlocked() {
    if (isLocked) {
      throw new IllegalArgumentException("The log is encrypted. Give its keys with --keystore");
    }
    return this;
  }

  WalView open() throws IOException {
    return ObservedStreams.openLog(directory, keys);
  }
}
