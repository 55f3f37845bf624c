package io.ferrylog.agrona;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.agrona.AbstractMutableDirectBuffer;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The payload of the record that a thread is encoding. An {@code UnsafeBuffer} would not do: it
 * hands out the whole ring as its {@code byteBuffer()}, and many applications turn its bounds
 * checks off, so an encoder's mistake would damage the next record.
 */
final class Window extends AbstractMutableDirectBuffer {
  private static final byte[] EMPTY = {};

  Window() {
    shut();
  }

  /** Covers a buffer's remaining bytes. The caller keeps that buffer reachable until it shuts. */
  void open(ByteBuffer target) {
    if (target.isDirect()) {
      byteArray = null;
      addressOffset = BufferUtil.address(target) + target.position();
    } else {
      byteArray = target.array();
      addressOffset = BufferUtil.ARRAY_BASE_OFFSET + target.arrayOffset() + target.position();
    }
    capacity = target.remaining();
  }

  /** Covers nothing, so that a flyweight that still refers to this cannot reach the ring. */
  void shut() {
    capacity = 0;
    byteArray = EMPTY;
    addressOffset = BufferUtil.ARRAY_BASE_OFFSET;
  }

  @Override
  protected void ensureCapacity(int index, int length) {
    Objects.checkFromIndexSize(index, length, capacity);
  }

  @Override
  public boolean isExpandable() {
    return false;
  }

  @Override
  public @Nullable ByteBuffer byteBuffer() {
    return null;
  }

  @Override
  public int wrapAdjustment() {
    return byteArray == null ? 0 : (int) (addressOffset - BufferUtil.ARRAY_BASE_OFFSET);
  }

  @Override
  public void wrap(byte[] buffer) {
    throw fixed();
  }

  @Override
  public void wrap(byte[] buffer, int offset, int length) {
    throw fixed();
  }

  @Override
  public void wrap(ByteBuffer buffer) {
    throw fixed();
  }

  @Override
  public void wrap(ByteBuffer buffer, int offset, int length) {
    throw fixed();
  }

  @Override
  public void wrap(DirectBuffer buffer) {
    throw fixed();
  }

  @Override
  public void wrap(DirectBuffer buffer, int offset, int length) {
    throw fixed();
  }

  @Override
  public void wrap(long address, int length) {
    throw fixed();
  }

  private static UnsupportedOperationException fixed() {
    return new UnsupportedOperationException("An encoder's target cannot wrap other memory");
  }
}
