package io.ferrylog.internal.stream;

import java.nio.ByteBuffer;

/** Numbers that are not negative, in seven bits a byte, the lowest first. */
final class Varints {
  static final int MAX_BYTES = 9;

  private Varints() {}

  static ByteBuffer put(ByteBuffer target, long value) {
    long rest = value;
    for (; rest > 0x7F; rest >>>= 7) {
      target.put((byte) (rest | 0x80));
    }
    return target.put((byte) rest);
  }

  static long get(ByteBuffer source) {
    long value = 0;
    for (int shift = 0; shift < 7 * MAX_BYTES; shift += 7) {
      byte next = source.get();
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new IllegalArgumentException("A number is too long");
  }
}
