package io.ferrylog.bench.baseline;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** The step of an append that hands out a place in the log. */
public interface Reservation {
  /** Returns the start of {@code bytes} that no other call gets. */
  long reserve(int bytes, Link link);

  /** Receives the start of the previous record, from a design that keeps it. */
  class Link {
    public long previous;
  }

  /** Ferrylog's way: records do not point back, so one word changes and one instruction does it. */
  final class AtomicAdd implements Reservation {
    private final AtomicLong end = new AtomicLong();

    @Override
    public long reserve(int bytes, Link link) {
      return end.getAndAdd(bytes);
    }
  }

  /** With a pointer to the previous record two words change together, which takes a lock. */
  final class Spinlock implements Reservation {
    private static final int SPINS_BEFORE_YIELD = 100;

    private final AtomicBoolean locked = new AtomicBoolean();
    private long end;
    private long lastStart;

    @Override
    public long reserve(int bytes, Link link) {
      for (int spins = 1; locked.get() || !locked.compareAndSet(false, true); spins++) {
        // The holder may have lost its core, and then spinning only keeps it waiting.
        if (spins % SPINS_BEFORE_YIELD == 0) {
          yieldCore();
        } else {
          Thread.onSpinWait();
        }
      }
      long start = end;
      link.previous = lastStart;
      lastStart = start;
      end = start + bytes;
      locked.setRelease(false);
      return start;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Nothing but speed depends on it.
    private static void yieldCore() {
      Thread.yield();
    }
  }
}
