package io.ferrylog.internal.runtime;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Counts how long something took, over about the last minute. Any thread may call it. It needs no
 * timer, takes no lock and allocates nothing to count.
 *
 * <p>The minute is four slices, which are used in turn. Each count carries the number of its slice,
 * so one that is left from an earlier turn is ignored, and nobody has to clear it.
 */
public final class LatencyWindow {
  private static final int SLICES = 4;
  private static final long SLICE_NANOS = TimeUnit.SECONDS.toNanos(15);

  private final AtomicLongArray counts = new AtomicLongArray(SLICES * Latencies.BUCKETS);

  /** Counts a span between two readings of the clock so many times. */
  public void add(long startNanos, long endNanos, int times) {
    long slice = Math.floorDiv(endNanos, SLICE_NANOS);
    int index = indexOf(slice, Latencies.bucketOf(endNanos - startNanos));
    long old;
    do {
      old = counts.get(index);
    } while (!counts.compareAndSet(
        index, old, (slice << Integer.SIZE) + countIn(slice, old) + times));
  }

  public Latencies snapshot(long nowNanos) {
    long[] sums = new long[Latencies.BUCKETS];
    long newest = Math.floorDiv(nowNanos, SLICE_NANOS);
    for (long slice = newest; slice > newest - SLICES; slice--) {
      for (int bucket = 0; bucket < sums.length; bucket++) {
        sums[bucket] += countIn(slice, counts.get(indexOf(slice, bucket)));
      }
    }
    return new Latencies(sums);
  }

  private static int indexOf(long slice, int bucket) {
    return Math.floorMod(slice, SLICES) * Latencies.BUCKETS + bucket;
  }

  private static long countIn(long slice, long stamped) {
    return stamped >> Integer.SIZE == slice ? Integer.toUnsignedLong((int) stamped) : 0;
  }
}
