package io.ferrylog.internal.commit;

import java.util.concurrent.TimeUnit;

/**
 * Decides whether the next force waits for committers that are on their way.
 *
 * <p>Threads that commit in a loop fall into two groups, each of which arrives just too late for
 * the other's force. Waiting for those that were just released merges the groups, and so nearly
 * doubles the commits of each force. The wait is a part of the time that a force takes, counted
 * from the release, so a lone committer and one who comes after a pause never wait.
 *
 * <p>It pays only if they do come back in time, which they do not when the processor is the limit
 * or arrivals are independent of completions. So it has to earn credit, and without credit it
 * rests, for longer each time. For the flusher alone; it reads no clock.
 */
final class Gathering {
  /** Below this, any wait costs more than a second force. */
  private static final long MIN_FORCE_NANOS = TimeUnit.MICROSECONDS.toNanos(60);

  private static final int MAX_CREDIT = 12;
  private static final int MISS_COST = 3;
  private static final int FIRST_REST_FORCES = 4;
  private static final int LONGEST_REST_FORCES = 256;

  private int expectedThreads;
  private long deadlineNanos;
  private int credit = MISS_COST;
  private int restingForces;
  private int nextRestForces = FIRST_REST_FORCES;

  /** Starts the wait for the next group, after a force that released some threads and left some. */
  void afterForce(int releasedThreads, int waitingThreads, long forceNanos, long nowNanos) {
    expectedThreads = 0;
    if (restingForces > 0) {
      restingForces--;
    } else if (forceNanos >= MIN_FORCE_NANOS
        && releasedThreads > 0
        && releasedThreads + waitingThreads > 1) {
      expectedThreads = releasedThreads + waitingThreads;
      deadlineNanos = nowNanos + forceNanos * 3 / 4;
    }
  }

  /** Returns how many more threads to wait for until {@link #deadlineNanos}, or 0 to force now. */
  int missingThreads(int waitingThreads, long nowNanos) {
    if (expectedThreads == 0) {
      return 0;
    }
    boolean complete = waitingThreads >= expectedThreads;
    if (!complete && nowNanos - deadlineNanos < 0) {
      return expectedThreads - waitingThreads;
    }
    expectedThreads = 0;
    if (complete) {
      earn();
    } else {
      pay();
    }
    return 0;
  }

  long deadlineNanos() {
    return deadlineNanos;
  }

  private void earn() {
    if (credit < MAX_CREDIT) {
      credit++;
    } else {
      nextRestForces = FIRST_REST_FORCES;
    }
  }

  private void pay() {
    credit -= MISS_COST;
    if (credit < 0) {
      credit = 0;
      restingForces = nextRestForces;
      nextRestForces = Math.min(2 * nextRestForces, LONGEST_REST_FORCES);
    }
  }
}
