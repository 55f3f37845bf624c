package io.ferrylog.format;

import static io.ferrylog.internal.format.Frame.HEADER_BYTES;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.ferrylog.internal.format.Frame;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** Makes altered bytes verify again, so that a test reaches what lies behind a checksum. */
public final class Checksums {
  private Checksums() {}

  /** Takes a buffer that holds exactly one header, seal or state. */
  public static void repairEnvelope(ByteBuffer structure) {
    structure.order(LITTLE_ENDIAN).putInt(8, crc32c(structure, 12, structure.limit() - 12));
  }

  /** Returns the length of the frame at an offset, or 0 if it does not fit and was left alone. */
  public static int repairFrame(ByteBuffer bytes, int offset, long lsn, long salt) {
    if (offset > bytes.limit() - HEADER_BYTES) {
      return 0;
    }
    long header = bytes.order(LITTLE_ENDIAN).getLong(offset);
    int frameBytes = Frame.frameBytes(header);
    if (frameBytes < HEADER_BYTES || frameBytes > bytes.limit() - offset) {
      return 0;
    }
    int payloadBytes = frameBytes - HEADER_BYTES;
    int crc = crc32c(bytes, offset + HEADER_BYTES, payloadBytes);
    bytes.putLong(offset, Frame.header(payloadBytes, Frame.flags(header), crc, lsn, salt));
    return frameBytes;
  }

  private static int crc32c(ByteBuffer bytes, int offset, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes.slice(offset, length));
    return (int) crc.getValue();
  }
}
