package io.ferrylog.internal.commit;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread or a future that waits until the log is durable up to an LSN. Used once. */
final class Waiter {
  /** What a waiter has been told. */
  enum Outcome {
    PENDING,
    DURABLE,
    FAILED
  }

  final long endLsn;

  /** Only a thread that cannot time out is sure to be there to wake the others. */
  final boolean canLead;

  final @Nullable CompletableFuture<@Nullable Void> future;

  /** The next follower in this one's group. */
  @Nullable Waiter next;

  /** A leader's first follower. Set before the outcome, which publishes the whole list. */
  private @Nullable Waiter followers;

  private volatile @Nullable Thread thread;
  private volatile Outcome outcome = Outcome.PENDING;

  private Waiter(
      long endLsn,
      boolean canLead,
      @Nullable Thread thread,
      @Nullable CompletableFuture<@Nullable Void> future) {
    this.endLsn = endLsn;
    this.canLead = canLead;
    this.thread = thread;
    this.future = future;
  }

  static Waiter untimed(long endLsn) {
    Thread thread = Thread.currentThread();
    return new Waiter(endLsn, !isVirtual(thread), thread, null);
  }

  /** A virtual thread may need a carrier that its own followers have pinned. */
  private static boolean isVirtual(Thread thread) {
    return thread.getClass().getName().equals("java.lang.VirtualThread");
  }

  static Waiter timed(long endLsn) {
    return new Waiter(endLsn, false, Thread.currentThread(), null);
  }

  static Waiter of(long endLsn, CompletableFuture<@Nullable Void> future) {
    return new Waiter(endLsn, false, null, future);
  }

  Outcome outcome() {
    return outcome;
  }

  boolean isSettled() {
    return outcome != Outcome.PENDING;
  }

  /** Tells the outcome without waking the thread. */
  void settle(Outcome result) {
    outcome = result;
  }

  void wake() {
    LockSupport.unpark(thread);
  }

  /** Makes this waiter the leader of a group, and wakes it. */
  void lead(@Nullable Waiter firstFollower) {
    followers = firstFollower;
    settle(Outcome.DURABLE);
    wake();
  }

  /** Waits despite interrupts; a leader then wakes its followers. */
  Outcome await() {
    boolean interrupted = false;
    while (outcome == Outcome.PENDING) {
      LockSupport.park(this);
      interrupted |= Thread.interrupted();
    }
    for (Waiter follower = followers; follower != null; follower = follower.next) {
      follower.wake();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return outcome;
  }

  /** Waits for at most the given time. */
  Outcome awaitFor(long timeoutNanos) throws InterruptedException {
    long startNanos = System.nanoTime();
    try {
      for (long left = timeoutNanos;
          outcome == Outcome.PENDING && left > 0;
          left = timeoutNanos - (System.nanoTime() - startNanos)) {
        LockSupport.parkNanos(this, left);
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
      }
      return outcome;
    } finally {
      thread = null;
    }
  }
}
