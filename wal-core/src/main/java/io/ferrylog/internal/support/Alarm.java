package io.ferrylog.internal.support;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Wakes a sleeper once, when a rising value passes a threshold. Whoever raises the value pays one
 * read of a field that seldom changes, and of many who pass the threshold only one rings.
 *
 * <p>No wake-up is lost if the sleeper arms, <em>then</em> reads the value, then parks; and the
 * other side raises the value with a volatile or atomic store, <em>then</em> checks. Either the
 * sleeper sees the new value or the check sees the threshold.
 */
public final class Alarm {
  private static final long OFF = Long.MAX_VALUE;

  private final AtomicLong threshold = new AtomicLong(OFF);
  private volatile Runnable wake = () -> {};

  /** Sets what ringing does; called before the alarm is first armed. */
  public void onRing(Runnable action) {
    wake = action;
  }

  /** Asks to be woken by the first value above this one. */
  public void armAbove(long value) {
    threshold.set(value);
  }

  public void disarm() {
    threshold.set(OFF);
  }

  public void check(long value) {
    long armed = threshold.get();
    if (value > armed) {
      ring(armed, value);
    }
  }

  private void ring(long firstSeen, long value) {
    for (long armed = firstSeen; value > armed; armed = threshold.get()) {
      if (threshold.compareAndSet(armed, OFF)) {
        wake.run();
        return;
      }
    }
  }
}
