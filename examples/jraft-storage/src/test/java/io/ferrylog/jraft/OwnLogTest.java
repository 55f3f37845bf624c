package io.ferrylog.jraft;

import static io.ferrylog.jraft.Entries.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.alipay.sofa.jraft.conf.ConfigurationManager;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import com.alipay.sofa.jraft.storage.impl.RocksDBLogStorage;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.WalReader;
import io.ferrylog.WalView;
import io.ferrylog.format.Zips;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The storage of a group that has a log to itself. */
class OwnLogTest extends OnStorage {
  @Override
  Layout layout() {
    return Layout.OWN_LOG;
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
  void aRocksDbLogIsRefusedAndKept() {
    LogStorage rocksDb = new RocksDBLogStorage(directory.toString(), new RaftOptions());
    Storages.open(rocksDb);
    rocksDb.appendEntries(range(1, 3, 1));
    rocksDb.shutdown();

    assertThat(Layout.OWN_LOG.create(directory, Storages.small()).init(Storages.nodeOptions()))
        .isFalse();
    storage = rocksDb;
    Storages.open(storage);
    assertThat(Contents.of(storage).entries()).isEqualTo(range(1, 3, 1));
  }

  @Test
  void rocksDbCannotStartEmptyBesideTheLog() {
    open(Storages.small());
    append(range(1, 3, 1));
    storage.shutdown();

    LogStorage rocksDb = new RocksDBLogStorage(directory.toString(), new RaftOptions());
    assertThat(rocksDb.init(Storages.nodeOptions())).isFalse();
    Storages.open(storage);
    assertHoldsNowAndReopened(1, range(1, 3, 1));
  }

  @Test
  void aLogOfOtherRecordsIsRefusedAndUnlocked() throws IOException {
    try (Wal wal = Wal.open(directory)) {
      wal.commit(new byte[] {1, 2, 3});
    }
    storage = Layout.OWN_LOG.create(directory, Storages.small());

    assertThat(storage.init(Storages.nodeOptions())).isFalse();
    assertThatIllegalStateException().isThrownBy(storage::getLastLogIndex);
    Wal.open(directory).close();
  }

  @Test
  void aLogOfRelease1OpensWholeAndGoesOn() throws IOException {
    Zips.unpack(Path.of("src/test/resources/release-1.zip"), directory);
    LogEntry configuration = Entries.configuration(10, 1, new Random(1));
    Contents written =
        new Contents(5, range(5, 20, 1)).with(List.of(configuration)).with(range(21, 40, 2));
    storage = Layout.OWN_LOG.create(directory, Storages.small());

    ConfigurationManager loaded = Storages.open(storage);
    assertThat(loaded.getLastConfiguration().getId()).isEqualTo(configuration.getId());
    assertHoldsNowAndReopened(5, written.entries());
    append(range(41, 45, 3));
    assertHoldsNowAndReopened(5, written.with(range(41, 45, 3)).entries());
  }
}
