package io.ferrylog.stress;

import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;

/** What actors share. */
public final class Race {
  /** Code that may throw, which an actor may not. */
  public interface Action {
    void run() throws Exception;
  }

  private static final int SPINS_BEFORE_YIELDING = 10_000;

  private Race() {}

  /** Waits for a condition, and notices within nanoseconds if it comes true soon. */
  public static void spinUntil(BooleanSupplier condition) {
    for (int spins = 0; !condition.getAsBoolean(); spins++) {
      if (spins < SPINS_BEFORE_YIELDING) {
        Thread.onSpinWait();
      } else {
        giveWay();
      }
    }
  }

  /** Spins for a random moment, so that samples sweep the ways in which two actors can meet. */
  public static void stagger() {
    for (int spins = ThreadLocalRandom.current().nextInt(16); spins > 0; spins--) {
      Thread.onSpinWait();
    }
  }

  /** Spins for a random time of up to so many microseconds. */
  public static void stagger(int maxMicros) {
    long endNanos = System.nanoTime() + ThreadLocalRandom.current().nextLong(maxMicros * 1000L);
    while (System.nanoTime() - endNanos < 0) {
      Thread.onSpinWait();
    }
  }

  /** Lets the log's own threads have the processor. */
  @SuppressWarnings("ThreadPriorityCheck") // Only the number of samples depends on it.
  public static void giveWay() {
    Thread.yield();
  }

  /** Returns the result. An exception fails the test. */
  public static <T> T get(Callable<T> action) {
    try {
      return action.call();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns "returned", or the name of the exception. */
  public static String ending(Action action) {
    try {
      action.run();
      return "returned";
    } catch (Exception e) {
      return e.getClass().getSimpleName();
    }
  }

  /** Runs the action. An exception fails the test. */
  public static void run(Action action) {
    get(
        () -> {
          action.run();
          return null;
        });
  }
}
