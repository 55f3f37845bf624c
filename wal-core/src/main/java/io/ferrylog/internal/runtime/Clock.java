package io.ferrylog.internal.runtime;

import java.util.concurrent.locks.LockSupport;

/** The one source of time, for reading it and for sleeping. Tests put one in that they can move. */
public interface Clock {
  /** A timeout that never runs out. */
  long FOREVER = Long.MAX_VALUE;

  Clock SYSTEM =
      new Clock() {
        @Override
        public long nanoTime() {
          return System.nanoTime();
        }

        @Override
        public void park(Object blocker, long nanos) {
          if (nanos == FOREVER) {
            LockSupport.park(blocker);
          } else {
            LockSupport.parkNanos(blocker, nanos);
          }
        }
      };

  /** As {@link System#nanoTime}. */
  long nanoTime();

  /** As {@link System#currentTimeMillis}: for what is stored, and never for a timeout. */
  default long currentTimeMillis() {
    return System.currentTimeMillis();
  }

  /** As {@link LockSupport#parkNanos(Object, long)}, and with no timer for {@link #FOREVER}. */
  void park(Object blocker, long nanos);

  /** Returns what remains of a timeout that began at an earlier reading of this clock. */
  default long nanosLeft(long startNanos, long timeoutNanos) {
    return timeoutNanos == FOREVER ? FOREVER : timeoutNanos - (nanoTime() - startNanos);
  }
}
