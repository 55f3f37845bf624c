package io.ferrylog.jraft;

import static io.ferrylog.jraft.Entries.range;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.error.LogEntryCorruptedException;
import io.ferrylog.testkit.SimulatedDisk;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds wherever the entries are. */
@ParameterizedClass
@EnumSource(Layout.class)
class FerrylogStorageTest extends OnStorage {
  @Parameter Layout layout;

  @Override
  Layout layout() {
    return layout;
  }

  @Test
  void readingInOrderNeverReturnsAnEntryThatWasReplacedMeanwhile() {
    open(Storages.small());
    append(range(1, 10, 1));
    for (LogEntry entry : range(1, 4, 1)) {
      assertThat(storage.getEntry(entry.getId().getIndex())).isEqualTo(entry);
    }

    assertThat(storage.truncateSuffix(5)).isTrue();
    append(range(6, 10, 2));

    assertThat(storage.getEntry(5)).isEqualTo(Entries.data(5, 1, 100));
    assertThat(storage.getEntry(6)).isEqualTo(Entries.data(6, 2, 100));
  }

  @Test
  void manyPassesInOrderMayInterleave() {
    open(Storages.small());
    append(range(1, 2000, 1));

    for (long step = 1; step <= 250; step += 2) {
      for (long index = step; index < 2000; index += 250) {
        assertThat(List.of(storage.getEntry(index), storage.getEntry(index + 1)))
            .isEqualTo(range(index, index + 1, 1));
      }
    }
  }

  @Test
  void theEntryThatAResetShowsIsGoneAfterARestart() {
    open(Storages.small());
    append(range(1, 10, 1));

    assertThat(storage.reset(5)).isTrue();
    assertThat(Contents.of(storage)).isEqualTo(new Contents(5, range(5, 5, 1)));
    Storages.reopen(storage);
    assertHoldsNowAndReopened(5, List.of());
    assertThat(storage.getLastLogIndex()).isZero();
    append(range(5, 6, 2));
    assertHoldsNowAndReopened(5, range(5, 6, 2));
    assertThatIllegalArgumentException().isThrownBy(() -> storage.reset(0));
  }

  @Test
  void truncationsOutsideTheLogStopAtItsEnds() {
    open(Storages.small());
    append(range(1, 10, 1));
    assertThat(storage.truncatePrefix(5)).isTrue();

    assertThat(storage.truncatePrefix(2)).isTrue();
    assertThat(storage.truncateSuffix(Long.MAX_VALUE)).isTrue();
    assertHoldsNowAndReopened(5, range(5, 10, 1));
    assertThat(storage.truncateSuffix(1)).isTrue();
    assertHoldsNowAndReopened(5, List.of());
  }

  @Test
  void entriesThatASnapshotOvertookAreLeftOut() {
    open(Storages.small());
    append(range(1, 3, 1));
    assertThat(storage.truncatePrefix(6)).isTrue();

    append(range(4, 8, 1));
    assertHoldsNowAndReopened(6, range(6, 8, 1));
  }

  @Test
  void aGapIsRefusedAndChangesNothing() {
    open(Storages.small());
    append(range(1, 3, 1));

    assertThat(storage.appendEntries(range(5, 6, 2))).isZero();
    assertThat(storage.appendEntries(List.of(Entries.data(3, 2, 1), Entries.data(5, 2, 1))))
        .isZero();
    assertThat(storage.appendEntries(range(-1, 4, 2))).isZero();
    append(range(4, 4, 1));
    assertHoldsNowAndReopened(1, range(1, 4, 1));
  }

  @Test
  void openingDecodesOnlyTheConfigurations() {
    open(Storages.small());
    append(range(1, 3000, 1));
    append(List.of(Entries.configuration(3001, 1, new Random(1))));
    append(range(3002, 4000, 1));
    storage.shutdown();

    assertThat(Storages.entriesDecodedToOpen(storage)).isEqualTo(1);
    assertThat(Contents.of(storage).entries()).hasSize(4000);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFullLogOrDiskRefusesOnlyWhatDoesNotFit(boolean capped) {
    SimulatedDisk disk = SimulatedDisk.create(1);
    storage =
        layout.create(
            disk.path("/node"), capped ? Storages.small().maxLogBytes(2 << 20) : Storages.small());
    disk.limitSpace(capped ? 100 << 20 : 2 << 20);
    Storages.open(storage);
    append(List.of(Entries.configuration(1, 1, new Random(1))));
    long next = 2;
    while (storage.appendEntries(range(next, next + 299, 1)) == 300) {
      next += 300;
    }

    for (int retry = 0; retry < 4; retry++) {
      assertThat(storage.appendEntries(range(next, next + 2999, 1))).isZero();
      assertThat(storage.getLastLogIndex()).isEqualTo(next - 1);
    }
    assertThat(storage.appendEntries(range(next - 3000, next - 3000, 2))).isZero();
    assertThat(storage.truncateSuffix(next - 2)).isTrue();
    assertThat(storage.truncatePrefix(next - 10)).isTrue();
    append(range(next - 1, next + 299, 1));
    assertHoldsNowAndReopened(next - 10, range(next - 10, next + 299, 1));
  }

  @Test
  void onlyAnEntryIsLimitedInSizeAndABatchThatDoesNotFitLeavesNothing() {
    open(Storages.small().maxRecordBytes(50_000).maxLogBytes(1 << 20));
    LogEntry configuration = Entries.configuration(700, 1, new Random(1));
    Contents log = new Contents(1, range(1, 1000, 1)).with(List.of(configuration));
    append(log.entries());

    Contents tooMuch =
        new Contents(1001, range(1001, 12_000, 1))
            .with(List.of(Entries.configuration(1002, 1, new Random(2))));
    assertThat(storage.appendEntries(tooMuch.entries())).isZero();
    assertThat(storage.truncatePrefix(2)).isTrue();
    assertHoldsNowAndReopened(2, log.from(2).entries());
    assertThat(Storages.reopen(storage).getLastConfiguration().getId())
        .isEqualTo(configuration.getId());
  }

  @Test
  void truncatingThePrefixFreesSpace() {
    open(Storages.small().maxLogBytes(1 << 20));
    for (long index = 1; index <= 100; index++) {
      append(List.of(Entries.data(index, 1, 30_000)));
      assertThat(storage.truncatePrefix(index)).isTrue();
    }
    assertHoldsNowAndReopened(100, List.of(Entries.data(100, 1, 30_000)));
  }

  @Test
  void aDamagedEntryThrowsAndStopsTheLog() throws IOException {
    open(Storages.small());
    append(range(1, 3, 1));
    flipABitOf(range(2, 2, 1).get(0).getData().array());

    assertThatThrownBy(() -> storage.getEntry(2)).isInstanceOf(LogEntryCorruptedException.class);
    assertThat(storage.truncateSuffix(1)).isFalse();
    storage.shutdown();
    assertThat(storage.init(Storages.nodeOptions())).isFalse();
  }

  private void flipABitOf(byte[] data) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path segment : files.filter(file -> file.toString().endsWith(".wal")).toList()) {
        int offset = Files.readString(segment, ISO_8859_1).indexOf(new String(data, ISO_8859_1));
        if (offset >= 0) {
          try (RandomAccessFile file = new RandomAccessFile(segment.toFile(), "rw")) {
            file.seek(offset);
            file.write(data[0] ^ 1);
          }
          return;
        }
      }
    }
    throw new AssertionError("No segment holds the entry");
  }

  @Test
  void readsThatRaceReplacementsMissNoEntry() {
    open(Storages.small());
    append(range(1, 300, 1));
    CompletableFuture<Void> changes =
        CompletableFuture.runAsync(
            () -> {
              for (long term = 2; term <= 30; term++) {
                append(range(2, 2, term));
              }
            });
    do {
      assertThat(storage.getEntry(300)).isEqualTo(Entries.data(300, 1, 100));
      assertThat(storage.getLastLogIndex()).isEqualTo(300);
    } while (!changes.isDone());
    changes.join();
  }

  @Test
  void readsThatRaceTruncationsGetAnEntryThatWasThereOrNone() {
    open(Storages.small());
    CompletableFuture<Void> changes =
        CompletableFuture.runAsync(
            () -> {
              for (long term = 1, next = 1; term <= 25; term++, next += 200) {
                append(range(next, next + 299, term));
                assertThat(storage.truncateSuffix(next + 199)).isTrue();
                assertThat(storage.truncatePrefix(next + 100)).isTrue();
              }
            });
    do {
      long firstIndex = storage.getFirstLogIndex();
      for (long index = firstIndex; index < firstIndex + 400; index++) {
        LogEntry entry = storage.getEntry(index);
        if (entry != null) {
          assertThat(entry).isEqualTo(Entries.data(index, entry.getId().getTerm(), 100));
        }
      }
    } while (!changes.isDone());
    changes.join();
    assertHoldsNowAndReopened(4901, range(4901, 5000, 25));
  }
}
