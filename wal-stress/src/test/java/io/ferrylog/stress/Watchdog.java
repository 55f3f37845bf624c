package io.ferrylog.stress;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Turns a lost wake-up into an outcome. When a sample stands still, it unparks every thread and
 * marks the sample. If that does not help, it ends the JVM, which fails the test too.
 */
public final class Watchdog {
  /** The outcome of a sample that needed help. */
  public static final String STUCK = "stuck";

  /** Time is counted in ticks, so that a pause of the whole machine is not taken for a hang. */
  private static final long TICK_MILLIS = 10;

  private static final int PATIENCE_TICKS = 1000;
  private static final AtomicLong SAMPLES = new AtomicLong();
  private static volatile long helpedSample = -1;

  static {
    Thread thread = new Thread(() -> Race.run(Watchdog::watch), "watchdog");
    thread.setDaemon(true);
    thread.start();
  }

  private final long sample = SAMPLES.incrementAndGet();

  /** Returns the outcome, unless this sample needed help. For the arbiter. */
  public String unlessStuck(Object outcome) {
    return helpedSample == sample ? STUCK : outcome.toString();
  }

  private static void watch() throws InterruptedException {
    long lastSample = 0;
    for (int stillTicks = 0; stillTicks < 2 * PATIENCE_TICKS; stillTicks++) {
      Thread.sleep(TICK_MILLIS);
      long sample = SAMPLES.get();
      boolean hasFailedAnyway = helpedSample >= 0;
      if (sample != lastSample) {
        lastSample = sample;
        stillTicks = 0;
      } else if (stillTicks >= (hasFailedAnyway ? PATIENCE_TICKS / 10 : PATIENCE_TICKS)) {
        if (!hasFailedAnyway) {
          printStacks();
        }
        helpedSample = sample;
        Thread.getAllStackTraces().keySet().forEach(LockSupport::unpark);
      }
    }
    Runtime.getRuntime().halt(1);
  }

  private static void printStacks() {
    Thread.getAllStackTraces()
        .forEach((thread, stack) -> System.err.println(thread + " " + Arrays.toString(stack)));
  }
}
