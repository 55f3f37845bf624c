package io.ferrylog.internal.runtime;

import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A histogram with eight buckets for each doubling, from a microsecond to an hour. Immutable. */
public final class Latencies {
  private static final int UNIT_BITS = 10;
  private static final int STEP_BITS = 3;
  private static final int STEPS = 1 << STEP_BITS;

  static final int BUCKETS = 30 * STEPS;

  private final long[] counts;

  Latencies(long[] counts) {
    this.counts = counts;
  }

  static int bucketOf(long nanos) {
    long units = Math.max(0, nanos) >> UNIT_BITS;
    int doublings = Math.max(0, Long.SIZE - 1 - Long.numberOfLeadingZeros(units) - STEP_BITS);
    return (int) Math.min(BUCKETS - 1, (long) doublings * STEPS + (units >> doublings));
  }

  private static long middleNanos(int bucket) {
    int doublings = Math.max(0, bucket / STEPS - 1);
    long widthNanos = 1L << (doublings + UNIT_BITS);
    return (bucket - doublings * STEPS) * widthNanos + widthNanos / 2;
  }

  /** Returns the time that this share of all did not exceed, or zero if there are none. */
  public Duration at(double quantile) {
    if (!(quantile >= 0 && quantile <= 1)) {
      throw new IllegalArgumentException(
          "A quantile is from 0 to 1, such as 0.99, not " + quantile);
    }
    long left = Math.max(1, (long) Math.ceil(quantile * Arrays.stream(counts).sum()));
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
      left -= counts[bucket];
      if (left <= 0) {
        return Duration.ofNanos(middleNanos(bucket));
      }
    }
    return Duration.ZERO;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Latencies latencies && Arrays.equals(counts, latencies.counts);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(counts);
  }

  @Override
  public String toString() {
    return "(median " + at(0.5) + ", p99 " + at(0.99) + ")";
  }
}
