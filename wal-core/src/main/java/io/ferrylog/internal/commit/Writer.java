package io.ferrylog.internal.commit;

import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.support.Backoff;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Worker;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;

/**
 * The thread that empties the ring while a force may be running. It waits for a large piece, and
 * leaves smaller amounts to the flusher: writing each commit as it comes would cost more than the
 * overlap gains.
 *
 * <p>A piece is at most a quarter of the ring, so an appender that waits for room always leaves a
 * whole piece to be written.
 */
final class Writer {
  private static final int MAX_PIECE_BYTES = 256 << 10;

  private final LogContext context;
  private final LogBuffer buffer;
  private final RingDrain drain;
  private final Lock drainLock;
  private final Runnable wakeFlusher;
  private final int pieceBytes;
  private final Worker worker;
  private final AtomicLong requestedLsn = new AtomicLong();

  private volatile boolean needsForce;
  private volatile boolean stopping;

  Writer(
      LogContext context, LogBuffer buffer, RingDrain drain, Lock drainLock, Runnable wakeFlusher) {
    this.context = context;
    this.buffer = buffer;
    this.drain = drain;
    this.drainLock = drainLock;
    this.wakeFlusher = wakeFlusher;
    this.pieceBytes = Math.min(MAX_PIECE_BYTES, buffer.ring().capacityBytes() / 4);
    this.worker = new Worker(context, "writer", this::run);
    buffer.writerAlarm.onRing(worker::wake);
  }

  void start() {
    worker.start();
  }

  void wake() {
    worker.wake();
  }

  void stop() {
    stopping = true;
    worker.wake();
    worker.join();
  }

  /** Asks for published bytes to be written, however few. Progress is signalled when they are. */
  void request(long endLsn) {
    requestedLsn.accumulateAndGet(endLsn, Math::max);
    worker.wake();
  }

  /** Returns whether too many files wait for a force for the writer to go on. */
  boolean needsForce() {
    return needsForce;
  }

  /** Called by the flusher, under the lock, when it has taken the files. */
  void resume() {
    if (needsForce) {
      needsForce = false;
      worker.wake();
    }
  }

  private void run() throws IOException {
    int attempt = 0;
    while (!stopping && !context.failure().happened()) {
      long writtenLsn = buffer.writtenLsn();
      long pieceEndLsn = Lsns.alignDown(writtenLsn) + pieceBytes;
      if (needsForce) {
        worker.park();
      } else if (requestedLsn.get() > writtenLsn || copiedLsn() >= pieceEndLsn) {
        write();
        attempt = 0;
      } else {
        buffer.writerAlarm.armAbove(pieceEndLsn - 1);
        if (buffer.reservedLsn() < pieceEndLsn) {
          worker.park();
        } else {
          attempt = Backoff.pause(attempt); // for an append in the piece that is not finished
        }
        buffer.writerAlarm.disarm();
      }
    }
  }

  private long copiedLsn() {
    return Math.max(buffer.publishedLsn(), buffer.streamedLsn());
  }

  private void write() throws IOException {
    boolean requested;
    drainLock.lock();
    try {
      long writtenLsn = buffer.writtenLsn();
      requested = requestedLsn.get() > writtenLsn;
      long publishedLsn = buffer.publishedLsn();
      long copiedLsn = Math.max(publishedLsn, buffer.streamedLsn());
      if (!requested && copiedLsn < Lsns.alignDown(writtenLsn) + pieceBytes) {
        return; // The flusher had its turn first.
      }
      needsForce = !drain.writeTo(requested ? copiedLsn : Lsns.alignDown(copiedLsn), publishedLsn);
    } finally {
      drainLock.unlock();
    }
    if (needsForce) {
      wakeFlusher.run();
    }
    if (!buffer.ring().survivesProcess()) {
      context.progress().signalAll();
    }
  }
}
