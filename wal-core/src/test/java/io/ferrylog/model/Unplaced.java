package io.ferrylog.model;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A record or batch whose append failed without telling its LSN. It may be in the log, somewhere
 * strictly between two LSNs.
 */
record Unplaced(List<ByteBuffer> payloads, long afterLsn, long beforeLsn) {
  /** Returns whether the records start with all of this batch. */
  boolean starts(List<Entry> records) {
    for (int i = 0; i < payloads.size(); i++) {
      boolean last = i == payloads.size() - 1;
      if (i == records.size()
          || !couldBe(records.get(i), i)
          || records.get(i).endsBatch() != last) {
        return false;
      }
    }
    return true;
  }

  boolean couldHold(Entry record) {
    return IntStream.range(0, payloads.size()).anyMatch(i -> couldBe(record, i));
  }

  private boolean couldBe(Entry record, int index) {
    return record.lsn() > afterLsn
        && record.lsn() < beforeLsn
        && record.payload().equals(payloads.get(index));
  }

  Unplaced before(long lsn) {
    return new Unplaced(payloads, afterLsn, Math.min(beforeLsn, lsn));
  }
}
