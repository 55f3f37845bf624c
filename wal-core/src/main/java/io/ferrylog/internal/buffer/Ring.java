package io.ferrylog.internal.buffer;

import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.format.RingHeader;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.UUID;

/**
 * The memory of the log buffer, laid out as {@link RingHeader} shows. It knows where an LSN's byte
 * lies, and nothing of who may touch it.
 */
public final class Ring {
  private static final VarHandle HEADER_LONG =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final ByteBuffer memory;

  /** All but the header. Shared by all threads, so only its absolute methods are used. */
  private final ByteBuffer body;

  /** The body again, so that the compiler cannot answer a read from the store before it. */
  private final ByteBuffer readBack;

  private final int capacityBytes;
  private final int marginBytes;
  private final boolean survivesProcess;

  private Ring(ByteBuffer memory, int capacityBytes, boolean survivesProcess) {
    this.memory = memory;
    this.capacityBytes = capacityBytes;
    this.marginBytes = RingHeader.marginBytes(capacityBytes);
    this.survivesProcess = survivesProcess;
    this.body =
        memory
            .slice(RingHeader.BLOCK_BYTES, capacityBytes + 2 * marginBytes)
            .order(ByteOrder.LITTLE_ENDIAN);
    this.readBack = body.duplicate();
  }

  /** Returns a ring in a shared mapping of the ring file. */
  public static Ring inMapping(ByteBuffer mapping, int capacityBytes) {
    return new Ring(mapping, capacityBytes, true);
  }

  /** Returns a ring in memory that is this process's alone. */
  public static Ring inPrivateMemory(int capacityBytes) {
    return new Ring(allocateAligned(RingHeader.fileBytes(capacityBytes)), capacityBytes, false);
  }

  /** Returns zeroed memory that direct I/O accepts; {@code bytes} is a multiple of a block. */
  public static ByteBuffer allocateAligned(int bytes) {
    return ByteBuffer.allocateDirect(bytes + Lsns.BLOCK_BYTES)
        .alignedSlice(Lsns.BLOCK_BYTES)
        .slice(0, bytes);
  }

  public int capacityBytes() {
    return capacityBytes;
  }

  /** Returns whether what is stored here outlives a killed process. */
  public boolean survivesProcess() {
    return survivesProcess;
  }

  /** Returns the most bytes that can be stored in one piece, wherever they start. */
  public int maxPieceBytes() {
    return marginBytes;
  }

  /** Hands the ring to a new epoch. The old epoch's frames no longer verify, so they can stay. */
  void reset(UUID logId, long salt, long baseLsn) {
    storeWritten(baseLsn);
    ByteBuffer header = new RingHeader(logId, salt, capacityBytes).encode();
    memory.put(0, header, 0, header.remaining());
  }

  void storeWritten(long lsn) {
    HEADER_LONG.setRelease(memory, RingHeader.WRITTEN_OFFSET, lsn);
  }

  ByteBuffer body() {
    return body;
  }

  /** Returns a buffer for one thread's use, in which {@link #offsetOf} counts. */
  public ByteBuffer newView() {
    return body.duplicate();
  }

  public int offsetOf(long lsn) {
    return marginBytes + ((int) lsn & (capacityBytes - 1));
  }

  /** Returns how many bytes lie between an LSN and the wrap. */
  public int bytesToWrap(long lsn) {
    return capacityBytes - ((int) lsn & (capacityBytes - 1));
  }

  /**
   * Moves what a piece put in the rear margin to the start of the ring, where it belongs. The
   * margin has one user at a time: the next lap's piece gets no room until this one has been
   * written.
   */
  void wrapOverhang(int endOffset) {
    int overhangBytes = endOffset - marginBytes - capacityBytes;
    if (overhangBytes > 0) {
      checkWritable(marginBytes, overhangBytes);
      body.put(marginBytes, body, marginBytes + capacityBytes, overhangBytes);
    }
  }

  /**
   * Tries a store in each page of a piece that is about to be filled. When the file system refuses
   * a page, JDK 17 skips the store and reports that later, after the append has been published.
   */
  void checkWritable(int offset, int bytes) {
    for (int at = offset; at < offset + bytes; at = (at | (Lsns.BLOCK_BYTES - 1)) + 1) {
      byte probe = (byte) ~readBack.get(at);
      body.put(at, probe);
      if (readBack.get(at) != probe) {
        throw new IllegalStateException(
            "The file system refused a store into the log buffer. Set sharedBuffer to false");
      }
    }
  }

  /** Copies at most a ring's worth of bytes, starting at an LSN, and advances the target. */
  public void copy(long lsn, int length, ByteBuffer target) {
    int position = target.position();
    int beforeWrap = Math.min(length, bytesToWrap(lsn));
    target.put(position, body, offsetOf(lsn), beforeWrap);
    target.put(position + beforeWrap, body, marginBytes, length - beforeWrap);
    target.position(position + length);
  }

  /** Returns the frame header at an LSN. */
  public long headerAt(long lsn) {
    if (bytesToWrap(lsn) >= Long.BYTES) {
      return body.getLong(offsetOf(lsn));
    }
    long header = 0;
    for (int i = 0; i < Long.BYTES; i++) {
      header |= Byte.toUnsignedLong(body.get(offsetOf(lsn + i))) << (Byte.SIZE * i);
    }
    return header;
  }
}
