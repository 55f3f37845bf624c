package io.ferrylog.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.internal.format.Frame;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.simulation.MemoryDisk;
import io.ferrylog.internal.simulation.StoredFiles;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The model's payloads are random, so none looks like a frame. Only the salt rejects those. */
class LookalikeFrameTest {
  @Test
  void frameOfAnotherLogInsideAPayloadIsNoRecord() throws IOException {
    MemoryDisk otherDisk = new MemoryDisk();
    long firstLsn;
    long secondLsn;
    int length;
    try (Wal other = Logs.open(otherDisk)) {
      firstLsn = other.append(Logs.payload(1, 100));
      secondLsn = other.append(Logs.payload(2, 100));
      length = (int) (other.nextLsn() - firstLsn) - Frame.HEADER_BYTES;
    }
    byte[] segment =
        StoredFiles.of(otherDisk)
            .read(StoredFiles.of(otherDisk).list(Logs.DIRECTORY, ".wal").get(0));

    try (Wal wal = Logs.open(new MemoryDisk())) {
      // This puts the other log's second frame at the very LSN that it was made for.
      long lsn = wal.append(segment, SegmentHeader.DATA_OFFSET + Frame.HEADER_BYTES, length);

      assertThat(lsn).isEqualTo(firstLsn);
      assertThatThrownBy(() -> wal.read(secondLsn)).isInstanceOf(LsnUnavailableException.class);
    }
  }
}
