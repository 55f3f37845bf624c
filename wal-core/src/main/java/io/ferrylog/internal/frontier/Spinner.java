package io.ferrylog.internal.frontier;

import io.ferrylog.internal.runtime.Backoff;
import io.ferrylog.internal.runtime.Clock;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Lets committers and the flusher wait briefly for each other without sleeping. On a fast disk,
 * putting a group to sleep and waking it takes as long as its force.
 *
 * <p>A spinning thread yields its core at each turn, so it keeps nobody from working. But one that
 * yields to a busy thread loses that thread's whole time slice, where a sleeper would have been
 * woken at once. So time that is lost in this way is counted, and spinning rests whenever it passes
 * a small share of the clock. Any thread may call it.
 */
final class Spinner {
  private static final boolean HAS_SECOND_CORE = Runtime.getRuntime().availableProcessors() > 1;

  /** A turn that takes this long has waited for a thread that does not yield. */
  private static final long LOST_TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private static final int NANOS_TO_REPAY_ONE = 32;
  private static final long MAX_CREDIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long MAX_REST_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Clock clock;
  private volatile long restEndNanos;
  private long countedUntilNanos;

  Spinner(Clock clock) {
    this.clock = clock;
    countedUntilNanos = clock.nanoTime();
    restEndNanos = countedUntilNanos - MAX_CREDIT_NANOS;
  }

  /** Spins until the condition comes true, for at most this long. It may give up sooner. */
  void spinUntil(BooleanSupplier condition, long nanos) {
    long startNanos = clock.nanoTime();
    while (!condition.getAsBoolean() && takeTurn(startNanos, nanos)) {}
  }

  /** Yields once, or returns false if a spin that began then and may last so long is to end. */
  boolean takeTurn(long startNanos, long nanos) {
    long turnStartNanos = clock.nanoTime();
    if (!HAS_SECOND_CORE || isResting(turnStartNanos) || turnStartNanos - startNanos >= nanos) {
      return false;
    }
    Backoff.giveWay();
    long nowNanos = clock.nanoTime();
    if (nowNanos - turnStartNanos >= LOST_TURN_NANOS) {
      countLoss(turnStartNanos, nowNanos);
    }
    return true;
  }

  boolean isResting(long nowNanos) {
    return nowNanos - restEndNanos < 0;
  }

  /** Many threads report one pause, which counts once. */
  synchronized void countLoss(long fromNanos, long nowNanos) {
    long lostNanos = Math.min(nowNanos - fromNanos, nowNanos - countedUntilNanos);
    if (lostNanos > 0) {
      long debtNanos = Math.max(restEndNanos - nowNanos, -MAX_CREDIT_NANOS);
      restEndNanos =
          nowNanos + Math.min(debtNanos + NANOS_TO_REPAY_ONE * lostNanos, MAX_REST_NANOS);
      countedUntilNanos = nowNanos;
    }
  }
}
