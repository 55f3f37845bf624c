package io.ferrylog.internal.commit;

import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.format.Frame;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.segment.SegmentWriter;
import io.ferrylog.internal.support.LogContext;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Moves bytes from the ring to the segments, and so advances {@code written}. The writer and the
 * flusher take turns at it.
 *
 * <p>It writes whole blocks only. Direct I/O demands that, and it spares the page cache reading a
 * block of a recycled file in order to change part of it. The last block is padded with zeros in a
 * copy, because appenders are at work in the rest of it, and is written again with what follows.
 */
final class RingDrain {
  /** Up to this much is copied, so that it goes out in one write with its padded last block. */
  private static final int STAGING_BYTES = 64 << 10;

  private static final byte[] PADDING = new byte[Lsns.BLOCK_BYTES];

  private final LogContext context;
  private final LogBuffer buffer;
  private final Ring ring;
  private final SegmentWriter segments;
  private final ByteBuffer view;
  private final ByteBuffer staging = Ring.allocateAligned(STAGING_BYTES);

  /** The start of a frame, at or after {@code written}; after a full segment, the first such. */
  private long frameLsn;

  RingDrain(LogContext context, LogBuffer buffer, SegmentWriter segments) {
    this.context = context;
    this.buffer = buffer;
    this.ring = buffer.ring();
    this.segments = segments;
    this.view = ring.newView();
    this.frameLsn = buffer.writtenLsn();
  }

  /**
   * Writes up to an LSN, and returns false if a force has to come before the rest.
   *
   * @param publishedLsn any value that {@code published} has had
   */
  boolean writeTo(long targetLsn, long publishedLsn) throws IOException {
    context.failure().check();
    try {
      for (long lsn = buffer.writtenLsn(); lsn < targetLsn; lsn = buffer.writtenLsn()) {
        if (lsn == segments.fullLsn()) {
          if (!segments.canRoll()) {
            return false;
          }
          segments.roll(frameLsn);
        }
        long endLsn = writeOnce(Lsns.alignDown(lsn), Math.min(targetLsn, segments.fullLsn()));
        followFrames(endLsn, publishedLsn);
        buffer.setWritten(endLsn);
      }
      return true;
    } catch (Throwable e) {
      throw context.failure().fail(e); // before the other thread can take its turn
    }
  }

  private long writeOnce(long startLsn, long limitLsn) throws IOException {
    long wantedBytes = limitLsn - startLsn;
    int bytes;
    ByteBuffer blocks;
    if (wantedBytes <= STAGING_BYTES) {
      bytes = (int) wantedBytes;
      ring.copy(startLsn, bytes, staging.clear());
      blocks = staging.put(PADDING, 0, (int) Lsns.alignUp(bytes) - bytes).flip();
    } else {
      // At most half the ring, so that appenders get room before it is all written.
      int maxBytes = Math.min(ring.bytesToWrap(startLsn), ring.capacityBytes() / 2);
      bytes = (int) Math.min(Lsns.alignDown(wantedBytes), maxBytes);
      int offset = ring.offsetOf(startLsn);
      blocks = view.limit(offset + bytes).position(offset);
    }
    context.counters().writes.incrementAndGet();
    context.counters().bytesWritten.addAndGet(blocks.remaining());
    segments.write(blocks, startLsn, startLsn + bytes);
    return startLsn + bytes;
  }

  /**
   * Keeps up with the frames before the ring lets go of them, walking only near a segment's end.
   */
  private void followFrames(long writtenLsn, long publishedLsn) {
    if (publishedLsn <= segments.fullLsn()) {
      frameLsn = Math.max(frameLsn, publishedLsn);
    }
    while (frameLsn < writtenLsn) {
      long header = ring.headerAt(frameLsn);
      if (!Frame.hasPossibleLength(header)) {
        throw new IllegalStateException("The log buffer was overwritten at LSN " + frameLsn);
      }
      frameLsn += Frame.frameBytes(header);
    }
  }
}
