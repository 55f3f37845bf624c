package io.ferrylog.internal.support;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * Lets any number of threads wait for a condition on volatile state. Signalling costs one read
 * while nobody waits. For the slow paths: tailing readers, and appends that wait for space.
 */
public final class Signal {
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final AtomicInteger waiters = new AtomicInteger();

  /** Returns whether the condition came true in time. */
  public boolean await(BooleanSupplier condition, long timeoutNanos) throws InterruptedException {
    lock.lockInterruptibly();
    waiters.incrementAndGet();
    try {
      for (long left = timeoutNanos; !condition.getAsBoolean(); left = changed.awaitNanos(left)) {
        if (left <= 0) {
          return false;
        }
      }
      return true;
    } finally {
      waiters.decrementAndGet();
      lock.unlock();
    }
  }

  /** Waits until the condition is true, and keeps the interrupt flag. */
  public void awaitUninterruptibly(BooleanSupplier condition) {
    lock.lock();
    waiters.incrementAndGet();
    try {
      while (!condition.getAsBoolean()) {
        changed.awaitUninterruptibly();
      }
    } finally {
      waiters.decrementAndGet();
      lock.unlock();
    }
  }

  /** Called after a volatile store that may make a condition true. */
  public void signalAll() {
    if (waiters.get() > 0) {
      lock.lock();
      try {
        changed.signalAll();
      } finally {
        lock.unlock();
      }
    }
  }
}
