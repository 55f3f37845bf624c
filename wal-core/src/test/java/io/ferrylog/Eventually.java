package io.ferrylog;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for what another thread does, for so long that only a hang runs out of time. */
public final class Eventually {
  public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patienceSeconds", 60));

  /** For timed calls that are expected to run out. */
  public static final Duration MOMENT = Duration.ofMillis(20);

  private Eventually() {}

  public static void holds(String expectation, Callable<Boolean> condition) throws Exception {
    long startNanos = System.nanoTime();
    while (!condition.call()) {
      if (System.nanoTime() - startNanos > PATIENCE.toNanos()) {
        throw new AssertionError("Waited in vain until " + expectation);
      }
      Thread.sleep(1);
    }
  }
}
