package io.ferrylog.jraft;

import static io.ferrylog.jraft.Entries.range;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.error.LogEntryCorruptedException;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import com.alipay.sofa.jraft.storage.impl.RocksDBLogStorage;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.WalReader;
import io.ferrylog.WalView;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FerrylogStorageTest {
  @TempDir Path directory;
  private LogStorage storage;

  private void open(WalOptions.Builder options) {
    storage = Storages.create(directory, options);
    Storages.open(storage);
  }

  private void append(List<LogEntry> entries) {
    assertThat(storage.appendEntries(entries)).isEqualTo(entries.size());
  }

  private void assertHoldsNowAndReopened(long firstIndex, List<LogEntry> entries) {
    assertThat(Contents.of(storage)).isEqualTo(new Contents(firstIndex, entries));
    Storages.reopen(storage);
    assertThat(Contents.of(storage)).isEqualTo(new Contents(firstIndex, entries));
  }

  @AfterEach
  void shutDown() {
    storage.shutdown();
  }

  /** A kill cannot show a missing sync, but a read-only view ends where durability does. */
  @Test
  void aBatchIsDurableOnReturn() throws IOException {
    open(WalOptions.builder().flushInterval(Duration.ofHours(1)));
    append(range(1, 20, 1));

    assertThat(durableRecords()).isEqualTo(20);
  }

  private int durableRecords() throws IOException {
    int durable = 0;
    try (WalView view = Wal.openReadOnly(directory);
        WalReader reader = view.reader()) {
      while (reader.next()) {
        durable++;
      }
    }
    return durable;
  }

  @Test
  void withoutSyncEntriesCanBeReadWithNoForceAndTruncated() throws IOException {
    RaftOptions options = new RaftOptions();
    options.setSync(false);
    storage =
        new FerrylogServiceFactory(WalOptions.builder().flushInterval(Duration.ofHours(1)).build())
            .createLogStorage(directory.toString(), options);
    Storages.open(storage);

    append(range(1, 20, 1));
    assertThat(Contents.of(storage).entries()).isEqualTo(range(1, 20, 1));
    assertThat(durableRecords()).isZero();
    append(range(21, 30, 1));
    assertThat(storage.truncateSuffix(25)).isTrue();
    assertHoldsNowAndReopened(1, range(1, 25, 1));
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
  void resetLeavesAnEmptyLogThatStartsAtTheIndex() {
    open(Storages.small());
    append(range(1, 10, 1));

    assertThat(storage.reset(5)).isTrue();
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

  @ParameterizedTest
  @ValueSource(longs = {3, 5})
  void anEntryOutOfOrderIsRefused(long index) {
    open(Storages.small());
    append(range(1, 3, 1));

    assertThat(storage.appendEntries(range(index, index + 1, 2))).isZero();
    assertHoldsNowAndReopened(1, range(1, 3, 1));
  }

  @Test
  void afterAFailedBatchNothingChangesUntilReopening() {
    open(Storages.small().maxRecordBytes(1000));
    append(range(1, 2, 1));

    assertThat(storage.appendEntries(List.of(Entries.data(3, 1, 100), Entries.data(4, 1, 2000))))
        .isZero();
    assertThat(storage.appendEntries(range(3, 3, 2))).isZero();
    assertThat(storage.truncatePrefix(2)).isFalse();
    Storages.reopen(storage);
    append(range(4, 5, 1));
    assertHoldsNowAndReopened(1, range(1, 5, 1));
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
    try (DirectoryStream<Path> segments = Files.newDirectoryStream(directory, "*.wal")) {
      for (Path segment : segments) {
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
  void aRocksDbLogIsRefusedAndKept() {
    LogStorage rocksDb = new RocksDBLogStorage(directory.toString(), new RaftOptions());
    Storages.open(rocksDb);
    rocksDb.appendEntries(range(1, 3, 1));
    rocksDb.shutdown();

    assertThat(Storages.create(directory, Storages.small()).init(Storages.nodeOptions())).isFalse();
    storage = rocksDb;
    Storages.open(storage);
    assertThat(Contents.of(storage).entries()).isEqualTo(range(1, 3, 1));
  }

  @Test
  void aLogOfOtherRecordsIsRefusedAndUnlocked() throws IOException {
    try (Wal wal = Wal.open(directory)) {
      wal.commit(new byte[] {1, 2, 3});
    }
    storage = Storages.create(directory, Storages.small());

    assertThat(storage.init(Storages.nodeOptions())).isFalse();
    assertThatIllegalStateException().isThrownBy(storage::getLastLogIndex);
    Wal.open(directory).close();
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
