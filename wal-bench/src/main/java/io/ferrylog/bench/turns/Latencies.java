package io.ferrylog.bench.turns;

import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** How long each of one or more timed commits took. */
public final class Latencies {
  private final long[] sortedNanos;
  private final long windowNanos;

  /** {@code windowNanos} is the time in which all of the commits were made. */
  public Latencies(LongStream nanos, long windowNanos) {
    sortedNanos = nanos.sorted().toArray();
    this.windowNanos = windowNanos;
  }

  static Latencies pool(List<Latencies> parts) {
    return new Latencies(
        parts.stream().flatMapToLong(part -> Arrays.stream(part.sortedNanos)),
        parts.stream().mapToLong(part -> part.windowNanos).sum());
  }

  public int count() {
    return sortedNanos.length;
  }

  public double rate() {
    return count() * 1e9 / windowNanos;
  }

  double meanNanos() {
    return Arrays.stream(sortedNanos).average().orElseThrow();
  }

  /** The least latency that {@code percent} of the commits did not exceed. */
  public double percentileNanos(int percent) {
    return sortedNanos[(int) (((long) count() * percent + 99) / 100) - 1];
  }
}
