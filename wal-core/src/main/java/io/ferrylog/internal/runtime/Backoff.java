package io.ferrylog.internal.runtime;

/**
 * Waits for an append that another thread is in the middle of. That takes nanoseconds unless the
 * thread is descheduled, and polling for it spares every append a memory fence. Only the log's own
 * threads go on to the sleeps: a caller parks instead.
 */
public final class Backoff {
  /** The attempts that do not sleep. */
  public static final int SPINS_AND_YIELDS = 24;

  private static final int SPINS = 16;
  private static final long MIN_SLEEP_NANOS = 16_000;
  private static final int MAX_DOUBLINGS = 9;

  private Backoff() {}

  /**
   * Pauses for longer the more often it was called, up to 8 ms, and keeps the interrupt flag.
   *
   * @param attempt 0 at first, and then what the last call returned
   */
  public static int pause(Clock clock, int attempt) {
    int doublings = attempt - SPINS_AND_YIELDS;
    if (attempt < SPINS) {
      Thread.onSpinWait();
    } else if (doublings < 0) {
      giveWay();
    } else {
      sleep(clock, MIN_SLEEP_NANOS << doublings);
    }
    return doublings < MAX_DOUBLINGS ? attempt + 1 : attempt;
  }

  /** One turn of a bounded spin, which lets a thread that has work use the core. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the scheduler's response.
  public static void giveWay() {
    Thread.yield();
  }

  /** Parks for at most this long, also if the interrupt flag is set, and keeps the flag. */
  public static void sleep(Clock clock, long nanos) {
    boolean interrupted = Thread.interrupted();
    if (interrupted) {
      clock.park(Backoff.class, 1); // uses up the permit that the interrupt left
    }
    clock.park(Backoff.class, nanos);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
