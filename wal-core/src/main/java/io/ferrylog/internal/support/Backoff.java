package io.ferrylog.internal.support;

import java.util.concurrent.locks.LockSupport;

/**
 * Waits for an append that another thread is in the middle of. That takes nanoseconds unless the
 * thread is descheduled, and polling for it spares every append a memory fence.
 */
public final class Backoff {
  private static final int SPINS = 16;
  private static final int YIELDS = 8;
  private static final long MIN_PARK_NANOS = 16_000;
  private static final int MAX_DOUBLINGS = 6;

  private Backoff() {}

  /**
   * Pauses for longer the more often it was called, up to a millisecond, and keeps the interrupt
   * flag.
   *
   * @param attempt 0 at first, and then what the last call returned
   */
  public static int pause(int attempt) {
    int doublings = attempt - SPINS - YIELDS;
    if (attempt < SPINS) {
      Thread.onSpinWait();
    } else if (doublings < 0) {
      giveWay();
    } else {
      sleep(MIN_PARK_NANOS << doublings);
    }
    return doublings < MAX_DOUBLINGS ? attempt + 1 : attempt;
  }

  /** One turn of a bounded spin, which lets a thread that has work use the core. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the scheduler's response.
  public static void giveWay() {
    Thread.yield();
  }

  private static void sleep(long nanos) {
    boolean interrupted = Thread.interrupted();
    if (interrupted) {
      LockSupport.parkNanos(1); // uses up the permit that the interrupt left
    }
    LockSupport.parkNanos(nanos);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
