package io.ferrylog.internal.stream;

import io.ferrylog.error.WalException;
import org.jspecify.annotations.Nullable;

/**
 * The right to change one stream. Its holder appends a record and applies it, so a stream's records
 * are in the log in the order in which they took effect. It waits for nothing but the disk
 * meanwhile.
 *
 * <p>A monitor cannot be waited for with a timeout, and a {@code ReentrantLock} stays locked if the
 * stack overflows in {@code unlock}. A turn is given back by one store. If the wake-up after that
 * is lost, the waiters look by themselves.
 */
final class Turn {
  /** Also a call that must not wait gives a holder this long, which is usually done at once. */
  private static final long GRACE_NANOS = 5_000_000;

  private static final long LOOK_AGAIN_NANOS = 100_000_000;
  private static final int SPINS = 64;

  /** What is done in a turn. */
  @FunctionalInterface
  interface Action {
    boolean run() throws WalException;
  }

  private volatile @Nullable Thread holder;
  private volatile int waiters;

  /** Returns what the action does, or false if the turn did not come in time. */
  boolean hold(Patience patience, Action action) throws WalException {
    return holdAll(new Turn[] {this}, patience, action);
  }

  /** As {@link #hold}. All callers must have the turns in the same order. */
  static boolean holdAll(Turn[] turns, Patience patience, Action action) throws WalException {
    Thread current = Thread.currentThread();
    try {
      for (Turn turn : turns) {
        if (!turn.take(current, patience)) {
          return false;
        }
      }
      return action.run();
    } finally {
      for (Turn turn : turns) {
        if (turn.holder == current) {
          turn.holder = null;
        }
      }
      for (Turn turn : turns) {
        turn.wakeOne();
      }
    }
  }

  /** Waits for a change that is under way. All of them with a record so far are then applied. */
  void awaitSettled() throws WalException {
    if (holder != null) {
      hold(Patience.endless(), () -> true);
    }
  }

  private boolean take(Thread current, Patience patience) {
    for (int spin = 0; holder != null && spin < SPINS; spin++) {
      Thread.onSpinWait();
    }
    synchronized (this) {
      if (holder != null && !awaitFree(patience)) {
        return false;
      }
      holder = current;
      return true;
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only under the monitor.
  private boolean awaitFree(Patience patience) {
    Patience granted =
        patience.nanosLeft() < GRACE_NANOS ? Patience.ofNanos(GRACE_NANOS) : patience;
    waiters++; // before the look at the holder, who reads the two in the other order
    try {
      while (holder != null && !granted.isOver()) {
        granted.waitOn(this, LOOK_AGAIN_NANOS);
      }
      return holder == null;
    } finally {
      waiters--;
    }
  }

  private void wakeOne() {
    if (waiters > 0) {
      synchronized (this) {
        notify();
      }
    }
  }
}
