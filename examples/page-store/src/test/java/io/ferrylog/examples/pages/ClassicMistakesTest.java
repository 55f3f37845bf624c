package io.ferrylog.examples.pages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.testkit.SimulatedDisk;
import io.ferrylog.testkit.SimulationFailure;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two mistakes that no kill would show. The kit finds each, and passes the same code without it.
 */
class ClassicMistakesTest {
  private static final int SEEDS = 30;

  @TempDir Path images;

  private static void trySeeds(LongConsumer trial) {
    LongStream.range(0, SEEDS).forEach(trial);
  }

  @Test
  void pageWrittenBeforeItsRecordIsDurable() {
    trySeeds(seed -> stealAPage(seed, wal -> wal::sync));

    assertThatThrownBy(() -> trySeeds(seed -> stealAPage(seed, wal -> lsn -> {})))
        .isInstanceOf(SimulationFailure.class)
        .hasMessageContainingAll("WRITE /db/pages", "a power cut");
  }

  private void stealAPage(long seed, Function<Wal, BufferPool.WriteAheadRule> rule) {
    SimulatedDisk disk = SimulatedDisk.create(seed).keepImagesIn(images);
    WalOptions options = Workload.options().build();
    Callable<PageStore> opening =
        () -> PageStore.open(disk.path("/db"), Workload.PAGES, 1, options, rule);
    disk.run(
        () -> {
          Transaction uncommitted = opening.call().begin();
          uncommitted.write(0, 0, new byte[] {1});
          uncommitted.write(1, 0, new byte[] {1}); // Page 0 goes out to make room.
        });
    disk.powerCut();
    disk.run(
        () -> {
          try (PageStore store = opening.call()) {
            new Workload(seed).check(store);
          }
        });
  }

  @Test
  void snapshotWhoseDirectoryWasNotForced() {
    trySeeds(seed -> takeASnapshot(seed, true));

    assertThatThrownBy(() -> trySeeds(seed -> takeASnapshot(seed, false)))
        .isInstanceOf(SimulationFailure.class)
        .hasCauseInstanceOf(NoSuchFileException.class)
        .hasMessageContaining("It lost the creation of /db/snapshot");
  }

  private void takeASnapshot(long seed, boolean forcesDirectory) {
    SimulatedDisk disk = SimulatedDisk.create(seed).keepImagesIn(images);
    disk.run(
        () -> {
          Wal wal = Wal.open(disk.path("/db/log"));
          wal.commit("x = 1".getBytes(UTF_8));
          force(Files.writeString(disk.path("/db/snapshot"), "x = 1"));
          if (forcesDirectory) {
            force(disk.path("/db"));
          }
          wal.checkpoint(wal.nextLsn(), UTF_8.encode("/db/snapshot"));
        });
    disk.powerCut();
    disk.run(
        () -> {
          try (Wal wal = Wal.open(disk.path("/db/log"))) {
            String name = UTF_8.decode(wal.lastCheckpoint().orElseThrow().data()).toString();
            assertThat(Files.readString(disk.path(name))).isEqualTo("x = 1");
          }
        });
  }

  private static void force(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }
}
