package io.ferrylog.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.internal.simulation.MemoryDisk;
import io.ferrylog.internal.simulation.Operation;
import io.ferrylog.internal.simulation.Stall;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Single crashes at moments that the model reaches only now and then. */
class RareStateTest {
  private final MemoryDisk disk = new MemoryDisk();

  @Test
  void awaitPublishedWithAPrivateBufferWaitsForTheRestOfAPartlyWrittenRecord() throws Exception {
    try (Wal wal = Logs.open(disk, Logs.small().sharedBuffer(false))) {
      long lsn;
      try (Stall wholeBlocks = disk.intercept(Stall.after(1, Operation.WRITE.on(".wal")))) {
        lsn = wal.append(Logs.payload(1, 20_000));
        wholeBlocks.awaitFired();
      }
      wal.awaitPublished(lsn);

      assertHas(disk.image(), lsn);
    }
  }

  @Test
  void commitInARecycledSegmentSurvivesTheLossOfUnsyncedNames() throws IOException {
    try (Wal wal = Logs.open(disk, Logs.small().maxSpareBytes(1 << 20))) {
      Logs.append(wal, 50, 10_000);
      wal.truncateBefore(wal.nextLsn());

      for (int i = 0; i < 30; i++) {
        long lsn = wal.commit(Logs.payload(i, 10_000));
        assertHas(disk.image().powerCutLosingAll(), lsn);
      }
    }
  }

  private static void assertHas(MemoryDisk crashed, long lsn) throws IOException {
    try (Wal recovered = Logs.open(crashed)) {
      assertThat(Logs.readAll(recovered).keySet()).contains(lsn);
    }
  }
}
