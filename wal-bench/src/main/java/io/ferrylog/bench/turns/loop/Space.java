package io.ferrylog.bench.turns.loop;

import io.ferrylog.Wal;
import io.ferrylog.bench.log.Chore;
import io.ferrylog.bench.log.Log;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts what a log retains, and has a recycling log truncated as a database would. The count is
 * the benchmark's own, so that all builds get the same work. Any thread may call it.
 */
final class Space implements Bound {
  /** A log's first segments are small. After this many steps they are not. */
  static final int STEPS_UNTIL_GROWN = 2;

  /** After this many, a recycling log writes into files that it has used. */
  static final int STEPS_UNTIL_REUSE = 6;

  private final Wal wal;
  private final long maxBytes;
  private final long stepBytes;
  private final boolean recycling;
  private final AtomicLong appendedBytes = new AtomicLong();
  private final Chore discarder;
  private volatile long discardedBytes;

  Space(Wal wal, long maxBytes, boolean recycling) {
    this.wal = wal;
    this.maxBytes = maxBytes;
    this.recycling = recycling;
    stepBytes = stepBytes(maxBytes);
    discarder = new Chore("discarder", Chore.NEVER, this::discardIfDue);
  }

  /** How much is appended between two truncations. */
  static long stepBytes(long maxBytes) {
    return Math.min(Log.SEGMENT_BYTES, maxBytes / 8);
  }

  @Override
  public void grew(long bytes) {
    appendedBytes.addAndGet(bytes);
    if (isDue()) {
      discarder.request();
    }
  }

  boolean isHalfFull() {
    return retainedBytes() >= maxBytes / 2;
  }

  @Override
  public boolean isFull() {
    return retainedBytes() >= maxBytes;
  }

  /** On return, no truncation is due or under way, unless appends go on. */
  synchronized void discardIfDue() throws IOException {
    if (isDue()) {
      long bytes = appendedBytes.get();
      wal.truncateBefore(wal.durableLsn());
      discardedBytes = bytes - bytes % stepBytes;
    }
  }

  private boolean isDue() {
    return recycling && retainedBytes() >= stepBytes;
  }

  private long retainedBytes() {
    return appendedBytes.get() - discardedBytes;
  }

  void stop() throws InterruptedException {
    discarder.stop();
  }
}
