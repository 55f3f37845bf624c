package io.ferrylog.internal.commit;

import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.segment.SegmentWriter;
import io.ferrylog.internal.support.Counters;
import io.ferrylog.internal.support.Events;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Resources;
import java.io.IOException;
import java.util.concurrent.locks.Lock;

/** One trip to the disk: choose the target, write what is left of it, force. For the flusher. */
final class Flush {
  private final LogContext context;
  private final LogBuffer buffer;
  private final SegmentWriter segments;
  private final RingDrain drain;
  private final Lock drainLock;
  private final Writer writer;

  Flush(
      LogContext context,
      LogBuffer buffer,
      SegmentWriter segments,
      RingDrain drain,
      Lock drainLock,
      Writer writer) {
    this.context = context;
    this.buffer = buffer;
    this.segments = segments;
    this.drain = drain;
    this.drainLock = drainLock;
    this.writer = writer;
  }

  /** Returns whether the writer cannot go on without a flush. */
  boolean isAwaitedByWriter() {
    return writer.needsForce();
  }

  /** Makes all that is published durable, and returns where that ends. */
  long run() throws IOException {
    long targetLsn = 0;
    boolean complete = false;
    while (!complete) {
      SegmentWriter.Unforced files;
      drainLock.lock();
      try {
        // As late as can be, to take the most records; but never after the force, which covers only
        // what was written before it began.
        targetLsn = targetLsn == 0 ? buffer.publishedLsn() : targetLsn;
        complete = drain.writeTo(targetLsn, targetLsn);
        files = segments.takeUnforced();
        writer.resume();
      } finally {
        drainLock.unlock();
      }
      force(files, targetLsn);
    }
    return targetLsn;
  }

  private void force(SegmentWriter.Unforced files, long targetLsn) throws IOException {
    if (!files.full().isEmpty()) {
      try (Resources full = new Resources()) {
        files.full().forEach(full::add);
        for (DiskFile file : files.full()) {
          force(file, targetLsn);
        }
      }
    }
    force(files.head(), targetLsn);
  }

  private void force(DiskFile file, long targetLsn) throws IOException {
    Events.Span event = Events.begin(Events.Kind.FORCE);
    long startNanos = System.nanoTime();
    file.force();
    long nanos = System.nanoTime() - startNanos;
    Counters counters = context.counters();
    counters.forces.incrementAndGet();
    counters.forceNanos.addAndGet(nanos);
    if (nanos > counters.maxForceNanos.get()) {
      counters.maxForceNanos.set(nanos);
    }
    event.finish(context.directory(), context.durableLsn(), targetLsn);
  }
}
