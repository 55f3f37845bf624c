package io.ferrylog.bench.turns.loop;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.zip.CRC32C;

/**
 * A record as it lies in a bare file, where it takes as much room as in a log.
 *
 * <pre>
 * | length: 4 | CRC32C of the payload: 4 | payload |
 * </pre>
 */
final class Frame {
  static final int CHECKSUM_OFFSET = 4;
  static final int HEADER_BYTES = 8;

  private static final int BATCH_BYTES = 32 << 10;

  private Frame() {}

  /** The same random bytes for every variant. */
  static byte[] payload(int bytes) {
    byte[] payload = new byte[bytes];
    new Random(bytes).nextBytes(payload);
    return payload;
  }

  static byte[] of(byte[] payload) {
    CRC32C crc = new CRC32C();
    crc.update(payload);
    return ByteBuffer.allocate(HEADER_BYTES + payload.length)
        .putInt(payload.length)
        .putInt((int) crc.getValue())
        .put(payload)
        .array();
  }

  /** How many frames a thread appends or reads between two looks at the clock. */
  static int perBatch(int frameBytes) {
    return Math.max(1, BATCH_BYTES / frameBytes);
  }
}
