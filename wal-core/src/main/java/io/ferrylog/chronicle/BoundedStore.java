package io.ferrylog.chronicle;

import java.nio.BufferOverflowException;
import net.openhft.chronicle.bytes.BytesStore;
import net.openhft.chronicle.bytes.BytesUtil;
import net.openhft.chronicle.bytes.PointerBytesStore;

/**
 * Adds the bounds checks that Chronicle's {@code Bytes} leaves out when it writes text at an
 * offset: it forgets the length prefix, or checks the write position in place of the offset. Here
 * the bytes past the end are another record's.
 */
final class BoundedStore extends PointerBytesStore {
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
}
