package io.ferrylog.internal.commit;

import io.ferrylog.internal.commit.Waiter.Outcome;
import io.ferrylog.internal.support.Alarm;
import io.ferrylog.internal.support.LogContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.jctools.queues.varhandle.MpscUnboundedVarHandleArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * Those who wait for a force. Any thread may {@link #add}; the rest is for the flusher.
 *
 * <p>Waiters arrive through a lock-free queue, and the one whose arrival the flusher is asleep for
 * wakes it. After a force, all below the durable end form a group. The flusher gives each its
 * outcome but wakes only the leader, the first that waits without a timeout, and goes on to the
 * next force while the leader wakes the rest. Nobody is woken except to return. With a lock in
 * place of this, each waiter would be woken in turn, only to find out whether it was covered.
 */
final class CommitQueue {
  private static final int CHUNK_WAITERS = 256;

  final Alarm arrivalAlarm = new Alarm();

  private final LogContext context;
  private final Executor callbacks;
  private final MpscUnboundedVarHandleArrayQueue<Waiter> arriving =
      new MpscUnboundedVarHandleArrayQueue<>(CHUNK_WAITERS);
  private final AtomicLong arrivals = new AtomicLong();
  private volatile boolean closed;

  private final List<Waiter> waiting = new ArrayList<>();
  private long collected;
  private int waitingThreads;
  private long lowestEndLsn = Long.MAX_VALUE;

  CommitQueue(LogContext context, Executor callbacks) {
    this.context = context;
    this.callbacks = callbacks;
  }

  void add(Waiter waiter) {
    arriving.offer(waiter);
    arrivalAlarm.check(arrivals.incrementAndGet());
    // Read after the offer: either the flusher's last look finds the waiter, or this finds it gone.
    if (closed) {
      close();
    }
  }

  /** Takes in the waiters that have arrived. */
  void collect() {
    for (Waiter waiter = arriving.relaxedPoll(); waiter != null; waiter = arriving.relaxedPoll()) {
      collected++;
      keep(waiter);
    }
  }

  private void keep(Waiter waiter) {
    waiting.add(waiter);
    note(waiter);
  }

  private void note(Waiter waiter) {
    lowestEndLsn = Math.min(lowestEndLsn, waiter.endLsn);
    if (waiter.future == null) {
      waitingThreads++;
    }
  }

  /** Returns the least durable end that would release somebody, or the largest long. */
  long lowestEndLsn() {
    return lowestEndLsn;
  }

  int waitingThreads() {
    return waitingThreads;
  }

  /** Returns whether this many have arrived since the last {@link #collect}. */
  boolean haveArrived(int count) {
    return arrivals.get() >= collected + count;
  }

  /** Asks to be woken when {@link #haveArrived} comes true. */
  void armFor(int count) {
    arrivalAlarm.armAbove(collected + count - 1);
  }

  /** Releases the collected waiters that are now durable, and returns how many were threads. */
  int release(long durableLsn) {
    if (lowestEndLsn > durableLsn) {
      return 0;
    }
    Group group = new Group();
    int threadsBefore = waitingThreads;
    waitingThreads = 0;
    lowestEndLsn = Long.MAX_VALUE;
    int kept = 0;
    for (int i = 0; i < waiting.size(); i++) {
      Waiter waiter = waiting.get(i);
      if (waiter.endLsn <= durableLsn) {
        group.add(waiter);
      } else {
        waiting.set(kept++, waiter);
        note(waiter);
      }
    }
    context.counters().commits.addAndGet(waiting.size() - kept);
    waiting.subList(kept, waiting.size()).clear();
    group.release();
    return threadsBefore - waitingThreads;
  }

  /** Settles everybody, now and from now on. Only a failed log has waiters that are not durable. */
  synchronized void close() {
    closed = true;
    for (Waiter waiter = arriving.poll(); waiter != null; waiter = arriving.poll()) {
      keep(waiter);
    }
    release(context.durableLsn());
    for (Waiter waiter : waiting) {
      CompletableFuture<@Nullable Void> future = waiter.future;
      if (future != null) {
        callbacks.execute(() -> future.completeExceptionally(context.failure().exception()));
      } else {
        waiter.settle(Outcome.FAILED);
        waiter.wake();
      }
    }
    waiting.clear();
  }

  /** The waiters that one force has covered. */
  private final class Group {
    private final List<CompletableFuture<@Nullable Void>> futures = new ArrayList<>();
    private @Nullable Waiter leader;
    private @Nullable Waiter firstFollower;
    private @Nullable Waiter lastFollower;

    void add(Waiter waiter) {
      if (waiter.future != null) {
        futures.add(waiter.future);
      } else if (leader == null && waiter.canLead) {
        leader = waiter;
      } else {
        if (lastFollower == null) {
          firstFollower = waiter;
        } else {
          lastFollower.next = waiter;
        }
        lastFollower = waiter;
      }
    }

    void release() {
      for (Waiter follower = firstFollower; follower != null; follower = follower.next) {
        follower.settle(Outcome.DURABLE);
        if (leader == null) {
          follower.wake();
        }
      }
      if (leader != null) {
        leader.lead(firstFollower);
      }
      if (!futures.isEmpty()) {
        callbacks.execute(() -> futures.forEach(future -> future.complete(null)));
      }
    }
  }
}
