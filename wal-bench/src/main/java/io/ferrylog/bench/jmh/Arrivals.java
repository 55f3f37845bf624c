package io.ferrylog.bench.jmh;

import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.random.RandomGenerator;

/**
 * The times, by {@link System#nanoTime}, at which requests are due: a Poisson process that nothing
 * can hold back. Every contender gets the same gaps.
 */
final class Arrivals {
  private final RandomGenerator random = new SplittableRandom(1);
  private final double meanGapNanos;
  private long due;

  Arrivals(long startNanos, double perSecond) {
    due = startNanos;
    meanGapNanos = 1e9 / perSecond;
  }

  /** When the next request that no thread has taken is due. That may be long ago. */
  synchronized long takeNext() {
    due += Math.round(random.nextExponential() * meanGapNanos);
    return due;
  }

  static void sleepUntil(long nanos) {
    for (long left = nanos - System.nanoTime(); left > 0; left = nanos - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }
}
