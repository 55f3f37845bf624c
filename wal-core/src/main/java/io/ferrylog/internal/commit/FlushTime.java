package io.ferrylog.internal.commit;

/**
 * How long a commit's flush usually takes. A bulk load's flushes say nothing about that, and a
 * group that waited for a part of their time would wait for longer than its own force. For the
 * flusher.
 */
final class FlushTime {
  private static final long BULK_BYTES = 1 << 20;

  private long usualNanos;
  private long expectedNanos;

  void learn(long bytes, long nanos) {
    if (bytes > BULK_BYTES) {
      expectedNanos = 0;
      return;
    }
    // A moving average, on which one slow flush has little effect.
    usualNanos =
        usualNanos == 0 ? nanos : usualNanos + (Math.min(nanos, 3 * usualNanos) - usualNanos) / 8;
    expectedNanos = Math.min(usualNanos, nanos + nanos / 4);
  }

  /** Returns the time to count on for the next flush, or 0 during a bulk load. */
  long expectedNanos() {
    return expectedNanos;
  }
}
