package io.ferrylog.damage;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Logs;
import io.ferrylog.WalReader;
import io.ferrylog.WalView;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.format.Contents;
import io.ferrylog.format.Contents.Entry;
import io.ferrylog.format.LogFiles;
import io.ferrylog.format.Script;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.simulation.MemoryDisk;
import io.ferrylog.internal.simulation.StoredFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Damage gives the right records or {@link WalCorruptedException}, and never anything else. */
class DamagedLogTest {
  @FunctionalInterface
  private interface Opening {
    WalView open(MemoryDisk disk) throws IOException;
  }

  @FunctionalInterface
  private interface Reading {
    void run() throws IOException;
  }

  @ParameterizedTest
  @EnumSource
  void noFlipOrCutGivesWrongOrFewerRecordsInSilence(SmallLog kind) throws IOException {
    Script.Result log = kind.make();
    Damage.checkEach(
        Damage.all(log, Logs.DIRECTORY),
        damage -> {
          boolean harmful = Loss.firstLsn(log, damage) != Loss.NONE;
          MemoryDisk disk = damage.on(log.disk());
          check(log.contents(), disk, harmful, Logs::openReadOnly);
          check(log.contents(), disk, harmful, Logs::openAsItIs);
        });
  }

  private static void check(Contents expected, MemoryDisk disk, boolean harmful, Opening opening)
      throws IOException {
    Changes changes = disk.intercept(new Changes());
    WalView log;
    try {
      log = opening.open(disk);
    } catch (WalCorruptedException e) {
      assertThat(harmful).as("the damage matters").isTrue();
      assertThat(changes.calls()).isEmpty();
      return;
    }
    try (log) {
      assertThat(isRefused(() -> readForward(log, expected))).as("forward").isEqualTo(harmful);
      assertThat(isRefused(() -> readBackward(log, expected))).as("backward").isEqualTo(harmful);
      for (Entry entry : expected.records()) {
        boolean refused =
            isRefused(() -> assertThat(log.read(entry.lsn())).isEqualTo(entry.payload()));
        assertThat(refused && !harmful).as("a needless refusal").isFalse();
      }
      assertThat(log.holds()).isEqualTo(expected.holds());
      assertThat(log.lastCheckpoint().orElseThrow().redoLsn()).isEqualTo(expected.redoLsn());
      assertThat(log.lastCheckpoint().orElseThrow().data()).isEqualTo(expected.checkpoint());
    }
  }

  private static boolean isRefused(Reading reading) throws IOException {
    try {
      reading.run();
      return false;
    } catch (WalCorruptedException e) {
      return true;
    }
  }

  private static void readForward(WalView log, Contents expected) throws IOException {
    readExactly(log.reader(), expected.records());
  }

  private static void readBackward(WalView log, Contents expected) throws IOException {
    List<Entry> newestFirst = new ArrayList<>(expected.records());
    Collections.reverse(newestFirst);
    readExactly(log.backwardReader(log.durableLsn()), newestFirst);
  }

  private static void readExactly(WalReader reader, List<Entry> expected) throws IOException {
    try (reader) {
      for (Entry entry : expected) {
        assertThat(reader.next() ? Entry.at(reader) : null).isEqualTo(entry);
      }
      assertThat(reader.next()).isFalse();
    }
  }

  @Test
  void flippedBitInTheLastRecordIsReportedWithFileAndOffset() throws IOException {
    Script script = new Script().open();
    script.append(100);
    long lsn = script.append(100);
    script.wal().sync();
    Path file = Logs.DIRECTORY.resolve("0000000000000001.wal");

    // The first segment's base is its data offset, so LSNs are offsets.
    for (MemoryDisk disk : List.of(script.kill().disk(), script.close().disk())) {
      StoredFiles.of(disk).flipBit(file, lsn + 107, 0);
      WalCorruptedException e = Changes.refusal(disk, WalCorruptedException.class);
      assertThat(e.file()).isEqualTo(file);
      assertThat(e.offset()).isEqualTo(lsn);
      assertThat(e.lsn()).isEqualTo(lsn);
      assertThat(e).hasMessageContainingAll(file.toString(), "offset " + lsn, "salvage");
    }
  }

  @ParameterizedTest
  @EnumSource
  void deletedNewestSegmentsAreReported(SmallLog kind) throws IOException {
    MemoryDisk disk = kind.make().disk();
    List<Path> files = StoredFiles.of(disk).list(Logs.DIRECTORY, ".wal");
    Set<Path> deleted = new HashSet<>();
    for (int i = files.size() - 1; i >= 0; i--) {
      if (SegmentHeader.decode(
              ByteBuffer.wrap(StoredFiles.of(disk).read(files.get(i))), files.get(i))
          != null) {
        deleted.add(files.get(i));
      }
      StoredFiles.of(disk).delete(files.get(i));
      if (!deleted.isEmpty()) {
        WalCorruptedException e = Changes.refusal(disk, WalCorruptedException.class);
        assertThat(e).hasMessageContaining("A segment is missing");
        assertThat(e.file()).isIn(deleted);
      }
    }
    assertThat(deleted).hasSizeGreaterThan(1);
  }

  @Test
  void deletedMiddleSegmentIsReported() throws IOException {
    assertDeletionIsReported(Logs.DIRECTORY.resolve("0000000000000002.wal"));
  }

  @Test
  void deletedControlFileIsReported() throws IOException {
    assertDeletionIsReported(Logs.DIRECTORY.resolve(LogFiles.CONTROL));
  }

  private static void assertDeletionIsReported(Path file) throws IOException {
    MemoryDisk disk = SmallLog.SEVERAL_EPOCHS.make().disk();
    StoredFiles.of(disk).delete(file);
    assertThat(Changes.refusal(disk, WalCorruptedException.class).file()).isEqualTo(file);
  }
}
