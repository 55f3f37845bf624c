package io.ferrylog.internal.format;

import io.ferrylog.error.WalIncompatibleException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What the segment header, the control state and the ring header start with.
 *
 * <pre>
 *   0  magic, 8 ASCII bytes
 *   8  CRC32C of the bytes from 12 to the structure's end
 *  12  format version
 *  16  feature bits that a reader must know; none is defined
 *  24  the body, then zeros
 * </pre>
 *
 * Later versions keep these fields and the structure's length, so that a newer file is told from a
 * damaged one.
 */
final class Envelope {
  private static final int FORMAT_VERSION = 1;
  private static final int CRC_OFFSET = 8;
  private static final int VERSION_OFFSET = 12;

  private final long magic;
  private final int length;

  Envelope(String magic, int length) {
    this.magic = littleEndian(ByteBuffer.wrap(magic.getBytes(StandardCharsets.US_ASCII))).getLong();
    this.length = length;
  }

  /** Returns a buffer that is positioned for the body. */
  ByteBuffer begin() {
    ByteBuffer bytes = littleEndian(ByteBuffer.allocate(length));
    return bytes.putLong(magic).putInt(0).putInt(FORMAT_VERSION).putLong(0);
  }

  /** Adds the checksum and returns the whole structure. */
  ByteBuffer finish(ByteBuffer bytes) {
    return bytes.putInt(CRC_OFFSET, checksum(bytes)).clear();
  }

  /** Returns the body of the structure at the buffer's position, or null if it does not verify. */
  @Nullable ByteBuffer open(ByteBuffer source, Path file) throws WalIncompatibleException {
    if (source.remaining() < length) {
      return null;
    }
    ByteBuffer bytes = littleEndian(source.slice(source.position(), length));
    if (bytes.getLong() != magic || bytes.getInt() != checksum(bytes)) {
      return null;
    }
    int version = bytes.getInt();
    long features = bytes.getLong();
    if (version != FORMAT_VERSION || features != 0) {
      throw new WalIncompatibleException(
          file
              + " has format version "
              + Integer.toUnsignedString(version)
              + " and feature bits 0x"
              + Long.toHexString(features)
              + ", but this Ferrylog reads version "
              + FORMAT_VERSION
              + " with none. Use a newer Ferrylog");
    }
    return bytes;
  }

  static ByteBuffer putId(ByteBuffer bytes, UUID id) {
    return bytes.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
  }

  static UUID getId(ByteBuffer bytes) {
    return new UUID(bytes.getLong(), bytes.getLong());
  }

  static ByteBuffer littleEndian(ByteBuffer bytes) {
    return bytes.order(ByteOrder.LITTLE_ENDIAN);
  }

  private int checksum(ByteBuffer bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes.slice(VERSION_OFFSET, length - VERSION_OFFSET));
    return (int) crc.getValue();
  }
}
