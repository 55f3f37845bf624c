package io.ferrylog;

import static io.ferrylog.Logs.payload;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.error.WalFailedException;
import io.ferrylog.error.WalFullException;
import io.ferrylog.internal.simulation.Call;
import io.ferrylog.internal.simulation.Fault;
import io.ferrylog.internal.simulation.Operation;
import io.ferrylog.internal.simulation.StoredFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A bulk load writes no zeros, and a full disk still loses nothing that the log has accepted. */
class HollowSegmentTest extends OnSimulatedDisk {
  private NavigableMap<Long, ByteBuffer> records = new TreeMap<>();

  private Wal openHollow(WalOptions.Builder options) throws IOException {
    Wal wal = open(options);
    records = BulkLoads.untilHollow(wal, disk);
    return wal;
  }

  private void commitUntilRefused(Wal wal) {
    assertThatThrownBy(
            () -> {
              while (records.size() < 1000) {
                records.putAll(commit(wal, 1, 9000));
              }
            })
        .isInstanceOf(WalFullException.class);
  }

  @Test
  void bulkLoadWritesEachByteOnce() throws Exception {
    Wal wal = openHollow(Logs.small());
    List<Call> fills = watch(Operation.WRITE.on("draft"));

    for (int i = 0; i < 100; i++) {
      commit(wal, 1, 100_000);
    }

    assertThat(fills.stream().mapToLong(Call::length).sum()).isLessThan(100 * 100_000 / 2);
    assertThat(BulkLoads.standbys(disk)).hasSizeBetween(1, 4);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void diskThatOthersFillRefusesAnAppendAndKeepsAllEarlierOnes(boolean directIo) throws Exception {
    Wal wal = openHollow(Logs.small().directIo(directIo));
    List<Call> renames = watch(Operation.RENAME.and(BulkLoads::isOnStandby));
    assertHolds(wal, records); // A reader now has the hollow file open.

    disk.limitSpace(0);
    commitUntilRefused(wal);

    assertThat(renames).isNotEmpty();
    assertHolds(wal, records);
    assertHolds(afterPowerCut(), records);
  }

  @Test
  void readOnlyViewFollowsTheMoveToTheStandby() throws Exception {
    Wal wal = openHollow(Logs.small());
    try (WalView view = Logs.openReadOnly(disk);
        WalReader reader = view.reader()) {
      NavigableMap<Long, ByteBuffer> seen = Logs.drain(reader);

      disk.limitSpace(0);
      commitUntilRefused(wal);

      seen.putAll(Logs.drain(reader));
      assertThat(seen).isEqualTo(records);
    }
  }

  @Test
  void moveToTheStandbyLosesNothingAtAnyCrash() throws Exception {
    NavigableMap<Long, ByteBuffer> before = commit(open(), 3, 100);
    crashAtEachChange(
        () -> {
          records = new TreeMap<>(before);
          try (Wal wal = open()) {
            records.putAll(BulkLoads.untilHollow(wal, disk));
            disk.limitSpace(0);
            records.putAll(commit(wal, 1, 15_000));
            records.putAll(commit(wal, 1, 100));
            assertThat(wal.stats().preallocated()).as("the standby has taken over").isTrue();
          }
        },
        wal ->
            assertThat(Logs.readAll(wal).headMap(records.lastKey(), true))
                .containsAllEntriesOf(records));
  }

  @Test
  void recoveryOnAFullDiskKeepsWhatWasPublishedForAHollowSegment() throws Exception {
    Wal wal = openHollow(Logs.small());
    records.putAll(Logs.append(wal, 1, 11_000));
    wal.awaitPublished(records.lastKey());
    disk.limitSpace(0);

    crashAtEachChange(
        () -> {
          try (Wal recovered = open()) {
            assertThat(recovered.recoveryReport().bytesFromBuffer()).isPositive();
          } finally {
            try (Wal afterKill = Logs.open(disk.image())) {
              assertHolds(afterKill, records);
            }
          }
        },
        any ->
            assertThat(Logs.readAll(any)).containsAllEntriesOf(records.headMap(records.lastKey())));
  }

  @Test
  void moveWaitsForADescriptor() throws Exception {
    Wal wal = openHollow(Logs.small());
    disk.limitSpace(0);
    List<Call> syncs =
        watch(
            Operation.SYNC_DIRECTORY.and(
                call -> Thread.currentThread().getName().contains("flusher")));
    Outage outage = disk.intercept(new Outage(Operation.OPEN.or(Operation.SYNC_DIRECTORY)));

    Actor<NavigableMap<Long, ByteBuffer>> committer = Actor.calling(() -> commit(wal, 1, 15_000));
    Eventually.holds("the flusher has tried twice", () -> syncs.size() > 1);
    outage.end();

    records.putAll(committer.result());
    assertHolds(afterPowerCut(), records);
  }

  @Test
  void failedForceOfTheStandbyFailsTheLogAndLosesNothingAcknowledged() throws Exception {
    Wal wal = openHollow(Logs.small());
    disk.limitSpace(0);
    disk.intercept(Fault.fail(1, Operation.FORCE.and(BulkLoads::isOnStandby)));

    assertThatThrownBy(() -> commit(wal, 1, 15_000)).isInstanceOf(WalFailedException.class);

    assertThat(Logs.readAll(afterPowerCut())).containsAllEntriesOf(records);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void fileWithHolesNeverBecomesASpareWithoutAStandby(boolean cut) throws Exception {
    Wal wal = openHollow(Logs.small());
    if (cut) {
      long fromLsn = lsnAt(records, 1);
      wal.truncateFrom(fromLsn);
      records.tailMap(fromLsn).clear();
    } else {
      wal = afterKill();
    }

    disk.limitSpace(0);
    commitUntilRefused(wal);

    assertHolds(wal, records);
  }

  @Test
  void cutOnAFullDiskLetsAppendsHaveTheSpaceOfTheStandby() throws Exception {
    Wal wal = open(Logs.small().segmentBytes(8 << 20).bufferBytes(1 << 20));
    long lastLsn = 0;
    while (wal.stats().preallocated()) {
      assertThat(wal.nextLsn()).isLessThan(100 << 20);
      wal.append(new byte[300_000]);
      lastLsn = wal.commit(new byte[1]);
    }
    disk.exhaustSpace();

    wal.truncateFrom(lastLsn);

    assertThat(wal.read(wal.commit(payload(1, 1000)))).isEqualTo(payload(1, 1000));
  }

  @Test
  void smallCommitsAfterABulkLoadFindTheirBlocksWritten() throws Exception {
    Wal wal = openHollow(Logs.small());
    Path head = BulkLoads.head(wal, disk);
    for (int i = 0; i < 10; i++) {
      commit(wal, 1, 10);
    }
    List<Call> writes = watch(SEGMENT_WRITE.and(call -> call.path().equals(head)));

    commit(wal, 1, 5000);

    assertThat(writes).hasSize(2);
    assertThat(StoredFiles.of(disk).hasHole(head, writes.get(1).offset() + (16 << 10))).isFalse();
    while (!wal.stats().preallocated()) {
      assertThat(wal.stats().commits()).isLessThan(10_000);
      commit(wal, 1, 500);
    }
  }

  @Test
  void logThatRecyclesGivesUpItsStandbys() throws Exception {
    Wal wal = openHollow(Logs.small().maxSpareBytes(1 << 20));

    for (int round = 0; !BulkLoads.standbys(disk).isEmpty(); round++) {
      assertThat(round).isLessThan(100);
      commit(wal, 3, 25_000);
      wal.truncateBefore(wal.nextLsn());
    }
  }
}
