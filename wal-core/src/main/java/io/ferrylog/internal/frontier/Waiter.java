package io.ferrylog.internal.frontier;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread or a future in a {@link WaitList}. Used once. */
public class Waiter {
  /** The value that its frontier must reach. */
  final long lsn;

  final @Nullable CompletableFuture<@Nullable Void> future;

  /** Null once the thread needs no waking. */
  volatile @Nullable Thread thread;

  /** Set when it has stopped waiting. A field, so that a thread with no stack left can set it. */
  volatile boolean gone;

  /** Whether its future has been counted as settled. */
  boolean counted;

  /** Whether its thread may be asked to wake others. */
  final boolean canLead;

  /** The group that this waiter leads. */
  volatile @Nullable Waiter followers;

  /** How many have joined its list, counting itself. */
  long arrival;

  /** The one that joined just before, until both are collected. */
  @Nullable Waiter earlier;

  /** The next in the list once it is collected, and then the next in its group. */
  @Nullable Waiter next;

  /** Makes a waiter for the current thread. */
  protected Waiter(long lsn) {
    this(lsn, Thread.currentThread(), null);
  }

  Waiter(long lsn, @Nullable Thread thread, @Nullable CompletableFuture<@Nullable Void> future) {
    this.lsn = lsn;
    if (thread != null) { // spares a future the cost of a volatile store
      this.thread = thread;
    }
    this.future = future;
    this.canLead = thread != null && !isVirtual(thread);
  }

  /** A virtual thread may need a carrier that its own followers have pinned. */
  private static boolean isVirtual(Thread thread) {
    return thread.getClass().getName().equals("java.lang.VirtualThread");
  }

  /** Makes the thread look at its condition again. */
  public final void wake() {
    LockSupport.unpark(thread);
  }

  /** Wakes those of a group that nobody has woken yet. Several threads may do so at once. */
  static void wakeGroup(@Nullable Waiter first) {
    for (Waiter member = first; member != null; member = member.next) {
      Thread asleep = member.thread;
      if (asleep != null) {
        LockSupport.unpark(asleep);
        member.thread = null;
      }
    }
  }
}
