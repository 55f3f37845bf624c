package io.ferrylog.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.SplittableRandom;

/** Payloads that are known by a number, so that a model need not keep their bytes. */
final class Payloads {
  /** Stands for no bytes at all. */
  static final long EMPTY = 0;

  private Payloads() {}

  static long random(Random random, int maxBytes) {
    int bytes = random.nextInt(maxBytes);
    return bytes < Long.BYTES ? EMPTY : (long) random.nextInt() << 32 | bytes;
  }

  static ByteBuffer of(long token) {
    byte[] bytes = new byte[(int) token];
    new SplittableRandom(token).nextBytes(bytes);
    if (token < 0) {
      Arrays.fill(bytes, bytes.length / 2, bytes.length, (byte) 0); // so that it compresses
    }
    return token == EMPTY ? ByteBuffer.wrap(bytes) : ByteBuffer.wrap(bytes).putLong(0, token);
  }

  /** Returns a payload's number, and fails the test if it is not exactly that payload. */
  static long tokenOf(ByteBuffer payload) {
    long token = payload.hasRemaining() ? payload.getLong(payload.position()) : EMPTY;
    if ((int) token != payload.remaining() || !payload.equals(of(token))) {
      throw new AssertionError("A payload of " + payload.remaining() + " bytes is damaged");
    }
    return token;
  }

  static ByteBuffer text(String text) {
    return ByteBuffer.wrap(text.getBytes(UTF_8));
  }

  static String text(ByteBuffer payload) {
    return UTF_8.decode(payload.duplicate()).toString();
  }
}
