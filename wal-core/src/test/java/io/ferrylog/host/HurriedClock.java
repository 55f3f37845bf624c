package io.ferrylog.host;

import io.ferrylog.internal.runtime.Clock;
import java.util.concurrent.TimeUnit;

/** A clock that runs so many times too fast, so that a patience of seconds ends in a moment. */
public record HurriedClock(int speed) implements Clock {
  /** Waits this short are polls for another thread, which is no faster for this clock. */
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  @Override
  public long nanoTime() {
    return System.nanoTime() * speed;
  }

  @Override
  public void park(Object blocker, long nanos) {
    SYSTEM.park(blocker, nanos <= POLL_NANOS || nanos == FOREVER ? nanos : nanos / speed);
  }
}
