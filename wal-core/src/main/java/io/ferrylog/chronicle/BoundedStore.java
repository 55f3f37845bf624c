package io.ferrylog.chronicle;

import java.nio.Buffer;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import net.openhft.chronicle.bytes.BytesStore;
import net.openhft.chronicle.bytes.BytesUtil;
import net.openhft.chronicle.bytes.PointerBytesStore;
import net.openhft.chronicle.core.OS;
import org.jspecify.annotations.Nullable;

/**
 * The memory under a {@link Window}, and under every {@code Bytes} that is derived from it. Those
 * keep their own limits when the window moves on, so it is here that a late access is refused.
 *
 * <p>It also adds the bounds checks that Chronicle's {@code Bytes} leaves out when it writes text
 * at an offset: it forgets the length prefix, or checks the write position in place of the offset.
 * Here the bytes past the end may be anybody's.
 */
final class BoundedStore extends PointerBytesStore {
  static final long NO_THREAD = -1;
  static final long ANY_THREAD = -2;

  private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);

  /** Chronicle's own way to an address throws on JDK 25 for a buffer of a shared arena. */
  private static final long ADDRESS_FIELD_OFFSET = addressFieldOffset();

  private static final long NOTHING_ADDRESS = addressOf(NOTHING);

  /** The id of the thread that may use the memory. */
  long userId = NO_THREAD;

  /** Keeps the memory from being freed for as long as any {@code Bytes} points at it. */
  private @Nullable ByteBuffer covered;

  /** Points at a direct buffer's remaining bytes, for any thread, and keeps that buffer. */
  void cover(ByteBuffer direct) {
    userId = ANY_THREAD;
    covered = direct;
    set(addressOf(direct) + direct.position(), direct.remaining());
  }

  void coverNothing() {
    userId = NO_THREAD;
    covered = null;
    set(NOTHING_ADDRESS, 0);
  }

  /** Chronicle calls this for nearly every access; the next three methods are the exceptions. */
  @Override
  public long translate(long offset) {
    if (userId != Thread.currentThread().getId() && userId != ANY_THREAD) {
      throw new IllegalStateException(
          "These bytes are no longer valid, or belong to an encoder on another thread");
    }
    if (offset > limit) {
      throw new IndexOutOfBoundsException(offset);
    }
    return offset;
  }

  @Override
  public void move(long from, long to, long length) {
    checkRoom(from, length);
    checkRoom(to, length);
    super.move(translate(from), translate(to), length);
  }

  @Override
  public int byteCheckSum(long startOffset, long endOffset) {
    return super.byteCheckSum(translate(startOffset), translate(endOffset));
  }

  /** Chronicle's would be a bare address, which outlives the memory. */
  @Override
  public ByteBuffer toTemporaryDirectByteBuffer() {
    if (covered == null) {
      throw new UnsupportedOperationException("An encoder's target cannot become a ByteBuffer");
    }
    return covered
        .duplicate()
        .clear()
        .slice((int) (address - addressOf(covered)), (int) capacity());
  }

  @Override
  public int peekUnsignedByte(long offset) {
    return offset < 0 || offset >= capacity() ? -1 : super.peekUnsignedByte(offset);
  }

  @Override
  public BoundedStore writeByte(long offset, byte value) {
    checkRoom(offset, 1);
    super.writeByte(offset, value);
    return this;
  }

  @Override
  public long write8bit(long offset, BytesStore<?, ?> text) {
    checkRoomWithPrefix(offset, text.readRemaining());
    return super.write8bit(offset, text);
  }

  @Override
  public long write8bit(long offset, String text, int start, int length) {
    checkRoomWithPrefix(offset, length);
    return super.write8bit(offset, text, start, length);
  }

  @Override
  public long appendAndReturnLength(
      long offset, boolean negative, long mantissa, int exponent, boolean pointZero) {
    long digits = 1;
    for (long rest = mantissa / 10; rest != 0; rest /= 10) {
      digits++;
    }
    long length =
        exponent > 0
            ? Math.max(digits, exponent + 1L) + 1
            : digits - exponent + (pointZero ? 2 : 0);
    checkRoom(offset, length + (negative ? 1 : 0));
    return super.appendAndReturnLength(offset, negative, mantissa, exponent, pointZero);
  }

  private void checkRoomWithPrefix(long offset, long length) {
    checkRoom(offset, BytesUtil.stopBitLength(length) + length);
  }

  private void checkRoom(long offset, long length) {
    if (offset < 0 || length > capacity() - offset) {
      throw new BufferOverflowException();
    }
  }

  static long addressOf(ByteBuffer direct) {
    return OS.memory().readLong(direct, ADDRESS_FIELD_OFFSET);
  }

  private static long addressFieldOffset() {
    try {
      return OS.memory().getFieldOffset(Buffer.class.getDeclaredField("address"));
    } catch (NoSuchFieldException e) {
      throw new LinkageError("This JDK's buffers have no address", e);
    }
  }
}
