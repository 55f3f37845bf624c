package io.ferrylog.internal.commit;

import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.segment.SegmentStore;
import io.ferrylog.internal.support.Backoff;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Worker;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The thread that decides when to force, and alone advances {@code durable}.
 *
 * <p>It forces for a waiter at once, apart from {@link Gathering}, and for other records as the
 * {@link FlushPolicy} says. While the log is in use it sleeps on a timer, and appends wake it only
 * by their volume. After a whole interval with nothing to force it hibernates: no timer runs, and
 * the next append wakes it.
 */
final class Flusher {
  /** On a disk faster than this, committers that keep it busy spin before they park. */
  private static final long FAST_FLUSH_NANOS = TimeUnit.MICROSECONDS.toNanos(400);

  private static final long COMMITTER_SPIN_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** About the time that a committer needs to wake up and come back with its next record. */
  private static final long FLUSHER_SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(150);

  private final LogContext context;
  private final LogBuffer buffer;
  private final SegmentStore store;
  private final Flush flush;
  private final CommitQueue queue;
  private final FlushPolicy policy;
  private final Gathering gathering = new Gathering();
  private final Spinner spinner = new Spinner(System.nanoTime());
  private final Worker worker;
  private final AtomicLong requestedLsn = new AtomicLong();

  private volatile boolean stopping;
  private volatile boolean spinningPays;

  private long timerNanos;
  private long usualFlushNanos;
  private int attempt;

  Flusher(
      LogContext context,
      LogBuffer buffer,
      SegmentStore store,
      Flush flush,
      CommitQueue queue,
      FlushPolicy policy) {
    this.context = context;
    this.buffer = buffer;
    this.store = store;
    this.flush = flush;
    this.queue = queue;
    this.policy = policy;
    this.worker = new Worker(context, "flusher", this::run);
    buffer.flusherAlarm.onRing(worker::wake);
    queue.arrivalAlarm.onRing(worker::wake);
  }

  void start() {
    timerNanos = System.nanoTime() + policy.intervalNanos();
    worker.start();
  }

  void wake() {
    worker.wake();
  }

  /** Asks for a force up to an LSN, without waiting for it. */
  void request(long endLsn) {
    requestedLsn.accumulateAndGet(endLsn, Math::max);
    worker.wake();
  }

  /** Forces all that the sealed buffer has accepted, settles every waiter, and ends the thread. */
  void stop() {
    stopping = true;
    worker.wake();
    worker.join();
  }

  /** Lets a committer spin for its outcome, if that is likely to come before a sleep would pay. */
  void spinFor(Waiter waiter) {
    if (spinningPays) {
      spinner.spinUntil(waiter::isSettled, COMMITTER_SPIN_NANOS);
    }
  }

  private void run() {
    try {
      while (takeTurn()) {}
    } catch (Throwable e) {
      context.failure().fail(e);
    } finally {
      queue.close();
    }
  }

  /** Flushes, or sleeps until there may be a reason to; returns false when the thread is done. */
  private boolean takeTurn() throws IOException {
    long durableLsn = context.durableLsn();
    queue.collect();
    queue.release(durableLsn); // those who joined just as their force ended
    boolean stop = stopping; // read before reserved, which is final only once this is set
    long pendingBytes = buffer.reservedLsn() - durableLsn;
    if (context.failure().happened() || (stop && pendingBytes == 0)) {
      return false;
    }
    long nowNanos = System.nanoTime();
    boolean timerRanOut = nowNanos - timerNanos >= 0;
    if (pendingBytes == 0 && timerRanOut) {
      hibernate(durableLsn);
      return true;
    }
    boolean awaited = queue.lowestEndLsn() != Long.MAX_VALUE;
    boolean due =
        pendingBytes > 0
            && (stop
                || timerRanOut
                || pendingBytes >= policy.afterBytes()
                || requestedLsn.get() > durableLsn);
    int missing = awaited && !stop ? gathering.missingThreads(queue.waitingThreads(), nowNanos) : 0;
    if (flush.isAwaitedByWriter()) {
      flushAndRelease(nowNanos);
    } else if (missing > 0) {
      gather(missing, gathering.deadlineNanos() - nowNanos);
    } else if (!awaited && !due) {
      sleep(1, durableLsn + policy.afterBytes(), timerNanos - nowNanos);
    } else if (buffer.publishedLsn() >= (due ? durableLsn + 1 : queue.lowestEndLsn())) {
      flushAndRelease(nowNanos);
    } else {
      attempt = Backoff.pause(attempt); // An unfinished append is in the way.
    }
    return true;
  }

  private void flushAndRelease(long startNanos) throws IOException {
    attempt = 0;
    timerNanos = startNanos + policy.intervalNanos();
    long durableLsn = flush.run();
    store.advanceDurable(durableLsn);
    queue.collect();
    int releasedThreads = queue.release(durableLsn);

    long nowNanos = System.nanoTime();
    learnFlushTime(nowNanos - startNanos);
    gathering.afterForce(releasedThreads, queue.waitingThreads(), usualFlushNanos, nowNanos);
    boolean backToBack =
        queue.lowestEndLsn() != Long.MAX_VALUE
            || (releasedThreads > 0
                && spinner.spinUntil(() -> queue.haveArrived(1), FLUSHER_SPIN_NANOS));
    spinningPays = backToBack && usualFlushNanos < FAST_FLUSH_NANOS;
  }

  private void gather(int missing, long nanos) {
    if (!spinningPays || !spinner.spinUntil(() -> queue.haveArrived(missing), nanos)) {
      sleep(missing, Long.MAX_VALUE, gathering.deadlineNanos() - System.nanoTime());
    }
  }

  /** A moving average, on which one slow flush has little effect. */
  private void learnFlushTime(long nanos) {
    usualFlushNanos =
        usualFlushNanos == 0
            ? nanos
            : usualFlushNanos + (Math.min(nanos, 3 * usualFlushNanos) - usualFlushNanos) / 8;
  }

  private void hibernate(long durableLsn) {
    sleep(1, durableLsn + 1, Long.MAX_VALUE);
    timerNanos = System.nanoTime() + policy.intervalNanos();
  }

  /** Sleeps until that many waiters arrive, {@code reserved} reaches an LSN, or the time is up. */
  private void sleep(int waiters, long reservedLsn, long nanos) {
    // Armed before the second look, or an arrival between the look and the arming would be missed.
    queue.armFor(waiters);
    buffer.flusherAlarm.armAbove(reservedLsn - 1);
    if (queue.haveArrived(waiters) || buffer.reservedLsn() >= reservedLsn) {
      attempt = Backoff.pause(attempt); // An earlier waiter may be halfway into the queue.
    } else if (nanos == Long.MAX_VALUE) {
      worker.park();
    } else {
      worker.parkNanos(nanos);
    }
    queue.arrivalAlarm.disarm();
    buffer.flusherAlarm.disarm();
  }
}
