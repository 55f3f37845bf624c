package io.ferrylog.crash;

import io.ferrylog.Compression;
import io.ferrylog.Keyring;
import io.ferrylog.WalOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;

/** The plain {@link Workload} on an encrypted log, whose codec and key change with each process. */
final class PackedLog implements Subject {
  private static final SecretKey ONE = new SecretKeySpec(new byte[16], "AES");
  private static final SecretKey OTHER = new SecretKeySpec(new byte[32], "AES");

  private final Ledger ledger = new Ledger();

  /** Takes the arguments of {@link Workload#main}. */
  public static void main(String[] args) throws IOException {
    Workload.start(
        args,
        (options, random) ->
            options.toBuilder()
                .compression(
                    List.of(Compression.values()).get(random.nextInt(Compression.values().length)))
                .encryption(Keyring.of(random.nextBoolean() ? ONE : OTHER, ONE, OTHER))
                .build());
  }

  @Override
  public Class<?> workload() {
    return PackedLog.class;
  }

  @Override
  public void add(List<Event> events) {
    ledger.add(events);
  }

  @Override
  public Balance recover(Path log, WalOptions options, boolean powerWasCut) throws IOException {
    WalOptions withKeys = options.toBuilder().encryption(Keyring.of(ONE, OTHER)).build();
    return ledger.recover(log, withKeys, powerWasCut);
  }
}
