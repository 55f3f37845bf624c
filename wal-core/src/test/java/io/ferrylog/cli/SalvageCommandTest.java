package io.ferrylog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SalvageCommandTest {
  @TempDir Path directory;

  @Test
  void applyDoesWhatThePreviewSaid() throws IOException {
    List<Long> lsns = LogFiles.fill(directory);
    String damagedFile = String.valueOf(LogFiles.fileAt(directory, lsns.get(100)).getFileName());
    LogFiles.flip(directory, lsns.get(100) + 20);
    String kept = "the records from LSN 4096 to LSN " + lsns.get(100);
    String lost = "records from LSN " + lsns.get(100) + " to LSN " + (lsns.get(199) + 1008);

    Run preview = Run.of("salvage", directory);
    assertThat(preview.status()).isEqualTo(1);
    assertThat(preview.out())
        .contains("Would keep " + kept, lost, damagedFile, "add --apply")
        .doesNotContain("LSNs jump");

    Run applied = Run.of("salvage", "--apply", directory);
    assertThat(applied.succeeded()).contains("Kept " + kept, "Dropped the acknowledged " + lost);
    assertThat(directory.resolve("salvage-1").resolve(damagedFile)).exists();
    Run.of("verify", directory).succeeded();
    try (Wal wal = LogFiles.open(directory)) {
      assertThat(Logs.readAll(wal).keySet()).containsExactlyElementsOf(lsns.subList(0, 100));
    }
  }

  @Test
  void aLossThatSpansEpochsIsNotPassedOffAsAnAmount() throws IOException {
    List<Long> lsns = LogFiles.fill(directory);
    LogFiles.open(directory).close();
    LogFiles.flip(directory, lsns.get(100) + 20);
    assertThat(Run.of("salvage", directory).out()).contains("LSNs jump");
  }

  @Test
  void withoutAControlFileTheLossIsCalledUnknown() throws IOException {
    LogFiles.fill(directory);
    Files.delete(LogFiles.names(directory).control());
    assertThat(Run.of("salvage", directory).out()).contains("the checkpoint, the holds", "unknown");
  }

  @Test
  void aHealthyLogIsLeftAlone() throws IOException {
    LogFiles.fill(directory);
    Map<Path, ByteBuffer> before = LogFiles.contents(directory);
    assertThat(Run.of("salvage", "--apply", directory).succeeded())
        .containsExactly("The log is healthy. Nothing was changed.");
    assertThat(LogFiles.contents(directory)).isEqualTo(before);
  }

  @Test
  void aLogThatIsOpenForWritingIsRefused() throws IOException {
    try (Wal wal = LogFiles.open(directory)) {
      Run.of("salvage", "--apply", wal.directory()).failed(2, "open for writing");
    }
  }
}
