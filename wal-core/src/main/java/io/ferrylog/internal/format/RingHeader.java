package io.ferrylog.internal.format;

import io.ferrylog.error.WalIncompatibleException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The first block of the ring file, and the layout of the rest.
 *
 * <pre>
 *     0  envelope "FERRYRNG", 512 bytes long
 *    24  log id     40  salt     48  capacity
 *   512  written: the segments have every byte below this LSN. No checksum covers it
 *  4096  margin     takes the stray writes of an encoder that counts from index 0
 *        capacity   the byte of each LSN, at LSN modulo capacity
 *        margin     a frame at the wrap is built in one piece, running on into here
 * </pre>
 */
public record RingHeader(UUID logId, long salt, int capacityBytes) {
  public static final int MIN_CAPACITY_BYTES = 64 << 10;
  public static final int MAX_CAPACITY_BYTES = 1 << 30;
  public static final int WRITTEN_OFFSET = 512;
  public static final int BLOCK_BYTES = Lsns.BLOCK_BYTES;

  private static final int MAX_MARGIN_BYTES = 64 << 10;
  private static final Envelope ENVELOPE = new Envelope("FERRYRNG", WRITTEN_OFFSET);

  public static boolean isValidCapacity(long bytes) {
    return bytes >= MIN_CAPACITY_BYTES && bytes <= MAX_CAPACITY_BYTES && Long.bitCount(bytes) == 1;
  }

  public static int marginBytes(int capacityBytes) {
    return Math.min(MAX_MARGIN_BYTES, capacityBytes / 4);
  }

  public static int fileBytes(int capacityBytes) {
    return BLOCK_BYTES + capacityBytes + 2 * marginBytes(capacityBytes);
  }

  /** Returns where in the file the byte of an LSN lies. */
  public long offsetOf(long lsn) {
    return BLOCK_BYTES + marginBytes(capacityBytes) + (lsn & (capacityBytes - 1));
  }

  public ByteBuffer encode() {
    return ENVELOPE.finish(
        Envelope.putId(ENVELOPE.begin(), logId).putLong(salt).putLong(capacityBytes));
  }

  /** Returns the header in {@code source}, or null if there is no valid one. */
  public static @Nullable RingHeader decode(ByteBuffer source, Path file)
      throws WalIncompatibleException {
    ByteBuffer body = ENVELOPE.open(source, file);
    if (body == null) {
      return null;
    }
    UUID logId = Envelope.getId(body);
    long salt = body.getLong();
    long capacityBytes = body.getLong();
    return isValidCapacity(capacityBytes) ? new RingHeader(logId, salt, (int) capacityBytes) : null;
  }

  /** Returns the {@code written} of a whole first block, or 0 if it is no possible LSN. */
  public static long writtenLsn(ByteBuffer block) {
    long lsn = Envelope.littleEndian(block.duplicate()).getLong(WRITTEN_OFFSET);
    return Lsns.inRange(lsn) ? lsn : 0;
  }
}
