package io.ferrylog.internal.commit;

import io.ferrylog.error.WalFailedException;
import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.commit.Waiter.Outcome;
import io.ferrylog.internal.segment.SegmentStore;
import io.ferrylog.internal.segment.SegmentWriter;
import io.ferrylog.internal.support.Backoff;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Resources;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The way from the log buffer to the disk during one epoch, and the ways to wait for it.
 *
 * <pre>
 *   appenders --&gt; LogBuffer --&gt; Writer  (large pieces)  --&gt; segments
 *                           --&gt; Flusher (the rest; force) --&gt; CommitQueue --&gt; leader --&gt; followers
 * </pre>
 *
 * Each {@code endLsn} is at most {@code reserved}. Waits work on after {@link #stop}.
 */
public final class Pipeline {
  private final LogContext context;
  private final LogBuffer buffer;
  private final long baseLsn;
  private final SegmentWriter segments;
  private final CommitQueue queue;
  private final Writer writer;
  private final Flusher flusher;

  /** Takes an empty buffer for the epoch that the store has just begun. */
  public Pipeline(
      LogContext context,
      LogBuffer buffer,
      SegmentStore store,
      FlushPolicy policy,
      Executor callbacks)
      throws IOException {
    this.context = context;
    this.buffer = buffer;
    this.baseLsn = buffer.reservedLsn();

    this.queue = new CommitQueue(context, callbacks);
    try (Resources untilBuilt = new Resources()) { // The thread factory may refuse.
      this.segments = untilBuilt.add(new SegmentWriter(store));
      RingDrain drain = new RingDrain(context, buffer, segments);
      Lock drainLock = new ReentrantLock(true); // fair, or a busy writer would starve commits
      this.writer = new Writer(context, buffer, drain, drainLock, this::wakeFlusher);
      Flush flush = new Flush(context, buffer, segments, drain, drainLock, writer);
      this.flusher = new Flusher(context, buffer, store, flush, queue, policy);
      untilBuilt.transfer();
    }
    buffer.readerAlarm.onRing(context.progress()::signalAll);
  }

  private void wakeFlusher() {
    flusher.wake();
  }

  public void start() {
    try {
      writer.start();
      flusher.start();
    } catch (Throwable e) {
      context.failure().fail(e);
      queue.close(); // There is no flusher to settle those who already wait.
      throw e;
    }
  }

  public LogBuffer buffer() {
    return buffer;
  }

  /** Returns where the epoch starts. */
  public long baseLsn() {
    return baseLsn;
  }

  /** Waits until all below an LSN would survive the end of the process. */
  public void awaitPublished(long endLsn) throws WalFailedException {
    for (int attempt = 0; buffer.publishedLsn() < endLsn; attempt = Backoff.pause(attempt)) {
      context.failure().check();
    }
    if (buffer.ring().survivesProcess()) {
      return;
    }
    long wholeLsn = buffer.publishedLsn(); // Unlike published, written can stop inside a record.
    if (buffer.writtenLsn() < wholeLsn) {
      writer.request(wholeLsn);
      context
          .progress()
          .awaitUninterruptibly(
              () -> buffer.writtenLsn() >= wholeLsn || context.failure().happened());
      context.failure().check();
    }
  }

  public void awaitDurable(long endLsn) throws WalFailedException {
    if (context.durableLsn() < endLsn) {
      Waiter waiter = Waiter.untimed(endLsn);
      queue.add(waiter);
      flusher.spinFor(waiter);
      if (waiter.await() == Outcome.FAILED) {
        throw context.failure().exception();
      }
    }
  }

  public boolean awaitDurable(long endLsn, long timeoutNanos)
      throws WalFailedException, InterruptedException {
    if (context.durableLsn() >= endLsn) {
      return true;
    }
    if (timeoutNanos <= 0) {
      flusher.request(endLsn); // A caller who polls must not fill the queue.
      return false;
    }
    Waiter waiter = Waiter.timed(endLsn);
    queue.add(waiter);
    Outcome outcome = waiter.awaitFor(timeoutNanos);
    if (outcome == Outcome.FAILED) {
      throw context.failure().exception();
    }
    return outcome == Outcome.DURABLE;
  }

  public void completeWhenDurable(long endLsn, CompletableFuture<@Nullable Void> future) {
    if (context.durableLsn() >= endLsn) {
      future.complete(null);
    } else {
      queue.add(Waiter.of(endLsn, future));
    }
  }

  /** Refuses further appends and wakes everybody, after the log has failed. It does not block. */
  public void abort() {
    buffer.seal();
    buffer.wakeRoomWaiters(Long.MAX_VALUE);
    writer.wake();
    flusher.wake();
  }

  /**
   * Refuses further appends, makes the accepted ones durable unless the log fails, and ends the
   * threads. Afterwards nothing touches the ring.
   */
  public void stop() throws IOException {
    buffer.seal();
    context.progress().signalAll();
    flusher.stop();
    writer.stop();
    buffer.awaitQuiet();
    segments.close();
  }
}
