package io.ferrylog.internal.frontier;

import static io.ferrylog.internal.format.Frame.HEADER_BYTES;

import io.ferrylog.RecordEncoder;
import io.ferrylog.error.WalFailedException;
import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.format.Frame;
import io.ferrylog.internal.runtime.Events;
import io.ferrylog.internal.runtime.OffHeap;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Space in the ring that one thread is filling with frames. The object is used again and again, so
 * an append allocates nothing.
 *
 * <p>Checksums are taken over the ring's copy, so a caller who changes a payload during the append
 * cannot put a frame in the log that does not verify.
 */
public final class Slot {
  private static final long NOT_ENCODING = -1;

  /** Up to this size, a copy on the heap costs less than entering an arena for the checksum. */
  private static final int SCRATCH_BYTES = OffHeap.USES_ARENAS ? 1024 : 0;

  private final Frontiers frontiers;
  private final Slots slots;
  private final Ring ring;
  private final int index;
  private final CRC32C crc = new CRC32C();
  private final byte[] scratch = new byte[SCRATCH_BYTES];
  private ByteBuffer view;

  private @Nullable Thread thread;
  private long salt;
  private long startLsn;
  private long cursorLsn;
  private long endLsn = Slots.FIRST_FLOOR_LSN;

  /** Plain, since a thread only ever asks whether it finds its own id here. */
  private long encodingThreadId = NOT_ENCODING;

  /**
   * Set to give up an append that cannot be finished. Its slot stays taken, so {@code published}
   * never passes the hole, and the log fails. A field, since a thread that has overflowed its stack
   * can call nothing.
   */
  public volatile @Nullable Throwable abandonedFor;

  Slot(Frontiers frontiers, Slots slots, Ring ring, int index) {
    this.frontiers = frontiers;
    this.slots = slots;
    this.ring = ring;
    this.index = index;
    this.view = ring.newView();
  }

  /** Starts to fill the space from an LSN on. */
  void begin(Thread owner, long lsn, int bytes, long epochSalt) {
    // Raised before any wait: a floor left lower could hold back the very write that makes room.
    slots.raiseFloor(index, lsn);
    if (thread != owner) { // spares most appends the collector's write barrier
      thread = owner;
    }
    salt = epochSalt;
    startLsn = lsn;
    cursorLsn = lsn;
    endLsn = lsn + bytes;
  }

  /** Returns where the last reservation in this slot ended, whichever thread made it. */
  long lastEndLsn() {
    return endLsn;
  }

  /** Returns the LSN of the next frame. */
  public long lsn() {
    return cursorLsn;
  }

  /** Adds a frame. */
  public void put(byte[] payload, int offset, int length) throws WalFailedException {
    if (!ring.fitsInPlace(length)) {
      putInPieces(ByteBuffer.wrap(payload), offset, length, 0);
      return;
    }
    int frameOffset = openPiece(HEADER_BYTES + length);
    ring.body().put(frameOffset + HEADER_BYTES, payload, offset, length);
    closeFrame(frameOffset, length, 0);
  }

  /** Adds a frame, and leaves the payload's position alone. */
  public void put(ByteBuffer payload, int offset, int length, int flags) throws WalFailedException {
    if (!ring.fitsInPlace(length)) {
      putInPieces(payload, offset, length, flags);
      return;
    }
    int frameOffset = openPiece(HEADER_BYTES + length);
    ring.body().put(frameOffset + HEADER_BYTES, payload, offset, length);
    closeFrame(frameOffset, length, flags);
  }

  /** Starts a frame that {@link Ring#fitsInPlace}, and returns a buffer set to its payload. */
  public ByteBuffer openFrame(int length) throws WalFailedException {
    int payloadOffset = openPiece(HEADER_BYTES + length) + HEADER_BYTES;
    ring.markExposed();
    return viewOf(payloadOffset, length).order(ByteOrder.BIG_ENDIAN);
  }

  /** Runs the application's encoder, during which this thread may not call the log. */
  public <T extends @Nullable Object> void encode(
      RecordEncoder<T> encoder, T value, ByteBuffer target) {
    Thread current = Thread.currentThread();
    boolean displaced = index != Slots.homeOf(current);
    if (displaced) {
      slots.countDisplacedEncoders(1);
    }
    encodingThreadId = current.getId();
    try {
      encoder.encode(value, target, cursorLsn);
    } finally {
      encodingThreadId = NOT_ENCODING;
      if (displaced) {
        slots.countDisplacedEncoders(-1);
      }
    }
  }

  /** Ends the frame that {@link #openFrame} started, as a record or else as zeros to pass over. */
  public void closeFrame(int length, boolean isRecord) {
    int frameOffset = ring.offsetOf(cursorLsn);
    for (int i = 0; !isRecord && i < length; i++) {
      ring.body().put(frameOffset + HEADER_BYTES + i, (byte) 0);
    }
    closeFrame(frameOffset, length, isRecord ? 0 : Frame.SKIP);
  }

  /** Adds a frame that was encoded on the heap, as a record or else as zeros to pass over. */
  public void putEncoded(byte[] payload, boolean isRecord) throws WalFailedException {
    if (!isRecord) {
      Arrays.fill(payload, (byte) 0);
    }
    putInPieces(ByteBuffer.wrap(payload), 0, payload.length, isRecord ? 0 : Frame.SKIP);
  }

  private void closeFrame(int frameOffset, int length, int flags) {
    crc.reset();
    addToChecksum(frameOffset + HEADER_BYTES, length);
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
      addToChecksum(pieceOffset, pieceBytes);
      closePiece(pieceOffset, pieceBytes);
      done += pieceBytes;
    }
    if (crc.getValue() != promisedCrc) {
      throw new ConcurrentModificationException("A payload changed while it was being appended");
    }
  }

  private void addToChecksum(int offset, int length) {
    if (length < SCRATCH_BYTES) {
      ring.body().get(offset, scratch, 0, length);
      crc.update(scratch, 0, length);
    } else {
      crc.update(viewOf(offset, length));
    }
  }

  private long header(int length, int flags) {
    return Frame.header(length, flags, (int) crc.getValue(), cursorLsn, salt);
  }

  private ByteBuffer viewOf(int offset, int length) {
    return view.limit(offset + length).position(offset);
  }

  private int openPiece(int bytes) throws WalFailedException {
    if (cursorLsn + bytes > frontiers.roomEndLsn()) {
      Events.Span stall = frontiers.beginStall();
      frontiers.awaitRoom(startLsn, cursorLsn, cursorLsn + bytes);
      frontiers.endStall(stall, startLsn, endLsn);
    }
    int offset = ring.offsetOf(cursorLsn);
    ring.checkWritable(offset, bytes, cursorLsn ^ salt);
    return offset;
  }

  private void closePiece(int offset, int bytes) {
    ring.wrapOverhang(offset + bytes, cursorLsn ^ salt);
    cursorLsn += bytes;
  }

  /** Publishes the frames. The object may belong to another thread at once. */
  public void release() {
    slots.release(index, endLsn);
  }

  boolean isEncodingOn(Thread candidate) {
    return encodingThreadId == candidate.getId();
  }

  @Nullable Thread thread() {
    return thread;
  }

  void clear() {
    thread = null;
    view = Ring.RELEASED;
  }
}
