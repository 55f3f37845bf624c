package io.ferrylog.bench.jmh;

import java.util.SplittableRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.random.RandomGenerator;

/**
 * Requests that fall due as a Poisson process, which nothing can hold back. Each is timed from when
 * it was due and none is dropped, so a stall is charged to every request that it held up. Every
 * contender gets the same gaps. Times are those of {@link System#nanoTime}.
 */
final class OpenLoop {
  /** One request's work. */
  interface Request {
    void serve() throws Exception;
  }

  private final RandomGenerator random = new SplittableRandom(1);
  private final Latencies latencies = new Latencies();
  private final LongAdder served = new LongAdder();
  private final double meanGapNanos;
  private final long measureFrom;
  private final long end;
  private final long giveUpAt;
  private long lastDue;

  /**
   * Starts the schedule. A backlog that remains {@code graceNanos} after its end is not served, and
   * is charged what it has waited by then, which flatters a log that cannot keep up.
   */
  OpenLoop(double perSecond, long warmUpNanos, long measureNanos, long graceNanos) {
    meanGapNanos = 1e9 / perSecond;
    lastDue = System.nanoTime();
    measureFrom = lastDue + warmUpNanos;
    end = measureFrom + measureNanos;
    giveUpAt = end + graceNanos;
  }

  /** Serves requests until the schedule ends. Any number of threads may share the work. */
  void work(Request request) throws Exception {
    for (long due = takeNext(); due - end < 0; due = takeNext()) {
      sleepUntil(due);
      boolean inTime = System.nanoTime() - giveUpAt < 0;
      if (inTime) {
        request.serve();
      }
      if (due - measureFrom >= 0) {
        latencies.addSince(due);
        served.add(inTime ? 1 : 0);
      }
    }
  }

  private synchronized long takeNext() {
    lastDue += Math.round(random.nextExponential() * meanGapNanos);
    return lastDue;
  }

  void awaitWarmUp() {
    sleepUntil(measureFrom);
  }

  /** Of every request that fell due after the warm-up. */
  Latencies latencies() {
    return latencies;
  }

  /** How many of those were served. */
  long served() {
    return served.sum();
  }

  static void sleepUntil(long nanos) {
    for (long left = nanos - System.nanoTime(); left > 0; left = nanos - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }
}
