package io.ferrylog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AdvanceCommandTest {
  private static final long PAGE_LSN = 987_654_321_000_123L;

  @TempDir Path directory;

  @Test
  void itMovesTheNextLsnAndKeepsTheRecords() throws IOException {
    long lsn;
    try (Wal wal = Wal.open(directory)) {
      lsn = wal.commit(new byte[3]);
      Run.of("advance", directory, "--past", PAGE_LSN).failed(2, "open");
    }

    assertThat(Run.of("advance", directory, "--past", PAGE_LSN).succeeded())
        .singleElement()
        .asString()
        .startsWith("The next record gets LSN");

    try (Wal wal = Wal.open(directory)) {
      assertThat(Logs.readAll(wal)).containsOnlyKeys(lsn);
      assertThat(wal.nextLsn()).isGreaterThan(PAGE_LSN);
    }
  }

  @Test
  void itMakesALogOnlyIfAsked() throws IOException {
    Run.of("advance", directory, "--past", PAGE_LSN).failed(2, "no Ferrylog log");
    assertThat(directory).isEmptyDirectory();

    Run.of("advance", directory.resolve("lost"), "--past", PAGE_LSN, "--create").succeeded();

    try (Wal wal = Wal.openExisting(directory.resolve("lost"), WalOptions.defaults())) {
      assertThat(wal.nextLsn()).isGreaterThan(PAGE_LSN);
    }
  }

  @Test
  void anLsnOutOfRangeIsRefused() {
    Run.of("advance", directory, "--create", "--past", Long.MAX_VALUE).failed(2, "2^60");
    assertThat(directory).isEmptyDirectory();
  }
}
