package io.ferrylog.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.WalReader;
import io.ferrylog.WalView;
import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.error.WalIncompatibleException;
import io.ferrylog.error.WalKeyException;
import io.ferrylog.format.Contents;
import io.ferrylog.format.Contents.Entry;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.recovery.Salvage;
import io.ferrylog.internal.simulation.MemoryDisk;
import java.io.IOException;
import java.nio.file.NoSuchFileException;

/** Opens, reads and salvages an {@link EditedLog}. It may be refused, but only in so many words. */
final class WholeRecovery {
  @FunctionalInterface
  private interface Use {
    void run() throws IOException;
  }

  private WholeRecovery() {}

  static void run(byte[] input) throws IOException {
    MemoryDisk disk = EditedLog.describedBy(input);
    MemoryDisk copy = disk.image();
    allowingRefusal(() -> readBothWays(Logs.openReadOnly(disk)));
    allowingRefusal(() -> readBothWays(Logs.openAsItIs(disk)));
    allowingRefusal(() -> salvage(copy));
  }

  private static void allowingRefusal(Use use) throws IOException {
    try {
      use.run();
    } catch (WalCorruptedException
        | WalIncompatibleException
        | WalKeyException
        | LsnUnavailableException e) {
      assertThat(e.getMessage()).isNotBlank();
    } catch (NoSuchFileException e) {
      assertThat(e).hasMessageContaining("holds no Ferrylog log");
    }
  }

  private static void readBothWays(WalView log) throws IOException {
    try (log) {
      for (Entry entry : Contents.of(log).records()) {
        assertThat(log.read(entry.lsn())).isEqualTo(entry.payload());
      }
      try (WalReader backward = log.backwardReader(log.durableLsn())) {
        Logs.drain(backward);
      }
    }
  }

  /** What salvage has repaired must work. */
  private static void salvage(MemoryDisk disk) throws IOException {
    if (Salvage.run(new LogDirectory(disk, Logs.DIRECTORY)).damage() != null) {
      try (Wal wal = Logs.openAsItIs(disk)) {
        long lsn = wal.commit(new byte[1]);
        assertThat(Logs.readAll(wal).lastKey()).isEqualTo(lsn);
      } catch (IOException e) {
        throw new AssertionError("A salvaged log does not work", e);
      }
    }
  }
}
