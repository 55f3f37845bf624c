package io.ferrylog.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.error.AmbiguousHistoryException;
import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.error.WalIncompatibleException;
import io.ferrylog.error.WalKeyException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;

/** What a log may answer to files that make no sense. Anything else is a finding. */
final class Refusals {
  @FunctionalInterface
  interface Use {
    void run() throws IOException;
  }

  private Refusals() {}

  /** Returns whether the use went through. */
  static boolean allowing(Use use) throws IOException {
    try {
      use.run();
      return true;
    } catch (WalCorruptedException
        | WalIncompatibleException
        | WalKeyException
        | LsnUnavailableException
        | AmbiguousHistoryException e) {
      assertThat(e.getMessage()).isNotBlank();
    } catch (NoSuchFileException e) {
      assertThat(e).hasMessageContaining("holds no");
    }
    return false;
  }

  /**
   * For what salvage or a restore has vouched for. They go by checksums, so they cannot see that a
   * key's id, a tag or a compressed payload was forged.
   */
  static void allowingNoDamage(boolean isPacked, Use use) throws IOException {
    try {
      use.run();
    } catch (WalCorruptedException e) {
      if (!isPacked || !e.getMessage().contains("its checksum matches")) {
        throw new AssertionError("A log that was called whole is damaged", e);
      }
    }
  }
}
