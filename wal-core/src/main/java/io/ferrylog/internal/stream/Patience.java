package io.ferrylog.internal.stream;

import io.ferrylog.internal.runtime.Clock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * How long a call may wait, for all its waits together. One with a timeout also ends on an
 * interrupt. No wait clears the flag.
 */
public record Patience(long startNanos, long timeoutNanos) {
  public static Patience endless() {
    return new Patience(0, Clock.FOREVER);
  }

  public static Patience of(Duration timeout) {
    return ofNanos(Math.min(TimeUnit.NANOSECONDS.convert(timeout), Clock.FOREVER - 1));
  }

  static Patience ofNanos(long timeoutNanos) {
    return new Patience(Clock.SYSTEM.nanoTime(), Math.max(0, timeoutNanos));
  }

  boolean isEndless() {
    return timeoutNanos == Clock.FOREVER;
  }

  boolean isOver() {
    return nanosLeft() == 0;
  }

  long nanosLeft() {
    boolean interrupted = !isEndless() && Thread.currentThread().isInterrupted();
    return interrupted ? 0 : Math.max(0, Clock.SYSTEM.nanosLeft(startNanos, timeoutNanos));
  }

  /** Waits on a monitor that this thread has, for no longer than {@code maxNanos}. */
  void waitOn(Object monitor, long maxNanos) {
    long nanos = Math.min(nanosLeft(), maxNanos);
    boolean interrupted = Thread.interrupted();
    try {
      TimeUnit.NANOSECONDS.timedWait(monitor, nanos);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** For a call that gave up: throws if that was for an interrupt, and clears the flag. */
  public void passOnInterrupt() throws InterruptedException {
    if (timeoutNanos > 0 && !isEndless() && Thread.interrupted()) {
      throw new InterruptedException();
    }
  }
}
