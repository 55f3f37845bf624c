package io.ferrylog.internal.frontier;

import java.util.concurrent.TimeUnit;

/**
 * Tells commits that follow one another from sparse ones. Spinning speeds up the first kind, and
 * only burns a core for the second.
 *
 * <p>The committers measure this, from one's return to the next arrival. To the flusher, the time
 * that a thread takes to wake up would look like a pause of the application. Any thread may call
 * it: an update that is lost in a race costs one spin, or one sleep.
 */
final class Rhythm {
  private static final long STRAIGHT_BACK_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

  /** Independent arrivals are close now and then, but seldom so often in a row. */
  private static final int NEEDED_SCORE = 4;

  private static final int MAX_SCORE = 8;
  private static final int PAUSE_COST = 3;

  private long returnNanos;
  private int score;

  /** Notes that a committer begins to wait, and returns {@link #isBackToBack}. */
  boolean noteArrival(long nowNanos) {
    boolean isStraightBack = nowNanos - returnNanos < STRAIGHT_BACK_NANOS;
    int next = isStraightBack ? Math.min(score + 1, MAX_SCORE) : Math.max(score - PAUSE_COST, 0);
    score = next;
    return next >= NEEDED_SCORE;
  }

  void noteReturn(long nowNanos) {
    returnNanos = nowNanos;
  }

  boolean isBackToBack() {
    return score >= NEEDED_SCORE;
  }
}
