package io.ferrylog.host;

import io.ferrylog.internal.runtime.Clock;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** A clock that stands still until a test moves it. A timer runs out only then. */
public final class ManualClock implements Clock {
  private final AtomicLong nowNanos = new AtomicLong();
  private final Set<Thread> sleepers = ConcurrentHashMap.newKeySet();

  /** Waits this short are polls for another thread, which a standing clock must not stop. */
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  @Override
  public long nanoTime() {
    return nowNanos.get();
  }

  @Override
  public void park(Object blocker, long nanos) {
    if (nanos <= POLL_NANOS || nanos == FOREVER) {
      SYSTEM.park(blocker, nanos);
    } else {
      sleepers.add(Thread.currentThread());
      LockSupport.park(blocker);
      sleepers.remove(Thread.currentThread());
    }
  }

  public void advance(Duration time) {
    nowNanos.addAndGet(time.toNanos());
    sleepers.forEach(LockSupport::unpark);
  }
}
