package io.ferrylog.internal.buffer;

import static io.ferrylog.internal.format.Frame.HEADER_BYTES;

import io.ferrylog.error.WalFailedException;
import io.ferrylog.internal.format.Frame;
import io.ferrylog.internal.support.Backoff;
import io.ferrylog.internal.support.Events;
import io.ferrylog.internal.support.LogContext;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ConcurrentModificationException;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Space in the ring that one thread is filling with frames. There is one object for each slot of
 * the {@link LogBuffer}, used again and again, so an append allocates nothing.
 *
 * <p>Checksums are taken over the ring's copy, so a caller who changes a payload during the append
 * cannot put a frame in the log that does not verify.
 */
public final class Reservation {
  private static final long NOT_WAITING = Long.MAX_VALUE;
  private static final long NOT_ENCODING = -1;

  private final LogContext context;
  private final LogBuffer buffer;
  private final Ring ring;
  private final int slot;
  private final ByteBuffer view;
  private final CRC32C crc = new CRC32C();

  private @Nullable Thread thread;
  private long startLsn;
  private long cursorLsn;
  private long endLsn;

  /** Plain, since a thread only ever asks whether it finds its own id here. */
  private long encodingThreadId = NOT_ENCODING;

  private volatile long awaitedRoomLsn = NOT_WAITING;

  /**
   * Set to give up an append that cannot be finished. Its slot stays taken, so {@code published}
   * never passes the hole, and the log fails. A field, since a thread that has overflowed its stack
   * can call nothing.
   */
  public volatile @Nullable Throwable abandonedFor;

  Reservation(LogContext context, LogBuffer buffer, int slot) {
    this.context = context;
    this.buffer = buffer;
    this.ring = buffer.ring();
    this.slot = slot;
    this.view = ring.newView();
  }

  Reservation begin(Thread owner, long lsn, int bytes) {
    if (thread != owner) { // spares most appends the collector's write barrier
      thread = owner;
    }
    startLsn = lsn;
    cursorLsn = lsn;
    endLsn = lsn + bytes;
    return this;
  }

  /** Returns whether a reservation of this size can be filled without the writer's help. */
  public static boolean fitsAtOnce(Ring ring, long bytes) {
    return bytes <= ring.capacityBytes() / 2;
  }

  /** Returns whether a payload is small enough to be built in the ring in one piece. */
  public static boolean fitsInPlace(Ring ring, int payloadBytes) {
    return payloadBytes <= ring.maxPieceBytes() - HEADER_BYTES;
  }

  /** Returns the LSN of the next frame. */
  public long lsn() {
    return cursorLsn;
  }

  /** Adds a frame. */
  public void put(byte[] payload, int offset, int length) throws WalFailedException {
    if (!fitsInPlace(ring, length)) {
      putInPieces(ByteBuffer.wrap(payload), offset, length, 0);
      return;
    }
    int frameOffset = openPiece(HEADER_BYTES + length);
    ring.body().put(frameOffset + HEADER_BYTES, payload, offset, length);
    closeFrame(frameOffset, length, 0);
  }

  /** Adds a frame, and leaves the payload's position alone. */
  public void put(ByteBuffer payload, int offset, int length, int flags) throws WalFailedException {
    if (!fitsInPlace(ring, length)) {
      putInPieces(payload, offset, length, flags);
      return;
    }
    int frameOffset = openPiece(HEADER_BYTES + length);
    ring.body().put(frameOffset + HEADER_BYTES, payload, offset, length);
    closeFrame(frameOffset, length, flags);
  }

  /** Starts a frame that {@link #fitsInPlace}, and returns a buffer set to its payload. */
  public ByteBuffer openFrame(int length) throws WalFailedException {
    int payloadOffset = openPiece(HEADER_BYTES + length) + HEADER_BYTES;
    return viewOf(payloadOffset, length).order(ByteOrder.BIG_ENDIAN);
  }

  /** Ends the frame that {@link #openFrame} started. */
  public void closeFrame(int length, int flags) {
    closeFrame(ring.offsetOf(cursorLsn), length, flags);
  }

  /** Ends the frame that {@link #openFrame} started as one that readers pass over, all zeros. */
  public void skipFrame(int length) {
    int frameOffset = ring.offsetOf(cursorLsn);
    for (int i = 0; i < length; i++) {
      ring.body().put(frameOffset + HEADER_BYTES + i, (byte) 0);
    }
    closeFrame(frameOffset, length, Frame.SKIP);
  }

  private void closeFrame(int frameOffset, int length, int flags) {
    crc.reset();
    crc.update(viewOf(frameOffset + HEADER_BYTES, length));
    ring.body().putLong(frameOffset, header(length, flags));
    closePiece(frameOffset, HEADER_BYTES + length);
  }

  /** The header may reach the disk before the payload is copied, so the checksum is taken twice. */
  private void putInPieces(ByteBuffer payload, int offset, int length, int flags)
      throws WalFailedException {
    crc.reset();
    crc.update(payload.slice(offset, length));
    long promisedCrc = crc.getValue();
    int headerOffset = openPiece(HEADER_BYTES);
    ring.body().putLong(headerOffset, header(length, flags));
    closePiece(headerOffset, HEADER_BYTES);

    crc.reset();
    for (int done = 0; done < length; ) {
      int pieceBytes = Math.min(length - done, ring.maxPieceBytes());
      int pieceOffset = openPiece(pieceBytes);
      ring.body().put(pieceOffset, payload, offset + done, pieceBytes);
      crc.update(viewOf(pieceOffset, pieceBytes));
      closePiece(pieceOffset, pieceBytes);
      done += pieceBytes;
    }
    if (crc.getValue() != promisedCrc) {
      throw new ConcurrentModificationException("A payload changed while it was being appended");
    }
  }

  private long header(int length, int flags) {
    return Frame.header(length, flags, (int) crc.getValue(), cursorLsn, buffer.salt());
  }

  private ByteBuffer viewOf(int offset, int length) {
    return view.limit(offset + length).position(offset);
  }

  private int openPiece(int bytes) throws WalFailedException {
    if (cursorLsn + bytes > buffer.roomEndLsn()) {
      awaitRoom(cursorLsn + bytes);
    }
    int offset = ring.offsetOf(cursorLsn);
    ring.checkWritable(offset, bytes);
    return offset;
  }

  private void closePiece(int offset, int bytes) {
    ring.wrapOverhang(offset + bytes);
    cursorLsn += bytes;
  }

  private void awaitRoom(long roomLsn) throws WalFailedException {
    context.counters().stalls.incrementAndGet();
    Events.Span stall = Events.begin(Events.Kind.STALL);
    if (!fitsAtOnce(ring, roomLsn - startLsn)) {
      offerCopiedPart();
    }
    boolean interrupted = false;
    awaitedRoomLsn = roomLsn;
    buffer.roomWaiters.incrementAndGet();
    try {
      // The append that passed the writer's threshold may be this one, which has not rung yet.
      buffer.writerAlarm.check(Long.MAX_VALUE);
      while (roomLsn > buffer.roomEndLsn()) {
        context.failure().check();
        LockSupport.park(this);
        interrupted |= Thread.interrupted();
      }
    } finally {
      buffer.roomWaiters.decrementAndGet();
      awaitedRoomLsn = NOT_WAITING;
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
    stall.finish(context.directory(), startLsn, endLsn);
  }

  /** Lets the writer take what is copied so far, which it may once all before it is published. */
  private void offerCopiedPart() throws WalFailedException {
    for (int attempt = 0; buffer.publishedLsn() < startLsn; attempt = Backoff.pause(attempt)) {
      context.failure().check();
    }
    buffer.setStreamed(cursorLsn);
  }

  void wakeIfRoomReaches(long roomEndLsn) {
    long awaited = awaitedRoomLsn;
    if (awaited != NOT_WAITING && awaited <= roomEndLsn) {
      LockSupport.unpark(thread);
    }
  }

  /** Marks the time in which the application's encoder runs. */
  public void setEncoding(boolean encoding) {
    Thread current = Thread.currentThread();
    encodingThreadId = encoding ? current.getId() : NOT_ENCODING;
    if (slot != LogBuffer.homeSlot(current)) {
      buffer.displacedEncoders.addAndGet(encoding ? 1 : -1);
    }
  }

  boolean isEncodingOn(Thread candidate) {
    return encodingThreadId == candidate.getId();
  }

  /** Ends the append, and returns its LSN. The object may belong to another thread at once. */
  public long publish() {
    long lsn = startLsn;
    long end = endLsn;
    buffer.release(slot);
    buffer.checkAlarms(end);
    return lsn;
  }

  boolean isAbandoned() {
    return abandonedFor != null;
  }

  @Nullable Thread thread() {
    return thread;
  }
}
