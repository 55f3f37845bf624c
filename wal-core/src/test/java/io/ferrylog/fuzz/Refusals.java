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

  static void allowing(Use use) throws IOException {
    try {
      use.run();
    } catch (WalCorruptedException
        | WalIncompatibleException
        | WalKeyException
        | LsnUnavailableException
        | AmbiguousHistoryException e) {
      assertThat(e.getMessage()).isNotBlank();
    } catch (NoSuchFileException e) {
      assertThat(e).hasMessageContaining("holds no");
    }
  }
}
