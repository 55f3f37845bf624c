package io.ferrylog.crash;

import io.ferrylog.Wal;
import io.ferrylog.WalReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SplittableRandom;
import java.util.TreeMap;

/**
 * Records that vouch for themselves. Each starts with its id, which decides its length and all its
 * other bytes. An id is an author (one thread of one process) and that author's count of records.
 */
public final class Records {
  private static final int COUNT_BITS = 32;

  private Records() {}

  static long firstId(int author) {
    return (long) author << COUNT_BITS;
  }

  public static ByteBuffer payload(long id) {
    return ByteBuffer.wrap(bytes(id));
  }

  /** Most records are small, some span blocks, and a few are larger than the smallest segment. */
  static byte[] bytes(long id) {
    SplittableRandom random = new SplittableRandom(id);
    int roll = random.nextInt(1000);
    int maxBytes = roll < 2 ? 150_000 : roll < 50 ? 9000 : 200;
    byte[] bytes = new byte[Long.BYTES + random.nextInt(maxBytes)];
    random.nextBytes(bytes);
    if (random.nextBoolean()) {
      Arrays.fill(bytes, bytes.length / 2, bytes.length, (byte) id); // so that it compresses
    }
    ByteBuffer.wrap(bytes).putLong(id);
    return bytes;
  }

  /**
   * Returns the ids of all records by LSN, and checks what needs no outside knowledge: each record
   * is intact, no author's records have a gap, and no batch is cut short.
   */
  static NavigableMap<Long, Long> replay(Wal wal) throws IOException {
    NavigableMap<Long, Long> ids = new TreeMap<>();
    Map<Long, Long> lastIdOfAuthor = new HashMap<>();
    Long unfinishedBatchId = null;
    try (WalReader reader = wal.reader()) {
      while (reader.next()) {
        long lsn = reader.lsn();
        ByteBuffer payload = reader.payload();
        BrokenPromise.unless(payload.remaining() >= Long.BYTES, "LSN %d is cut short", lsn);
        long id = payload.getLong(payload.position());
        BrokenPromise.unless(payload.equals(payload(id)), "LSN %d has the wrong bytes", lsn);
        Long previousId = lastIdOfAuthor.put(id >> COUNT_BITS, id);
        BrokenPromise.unless(
            previousId == null || id == previousId + 1,
            "LSN %d does not follow its thread's previous record",
            lsn);
        BrokenPromise.unless(
            unfinishedBatchId == null || id == unfinishedBatchId + 1,
            "The batch before LSN %d is cut short",
            lsn);
        unfinishedBatchId = reader.endsBatch() ? null : id;
        ids.put(lsn, id);
      }
    }
    BrokenPromise.unless(unfinishedBatchId == null, "The log ends inside a batch");
    return ids;
  }
}
