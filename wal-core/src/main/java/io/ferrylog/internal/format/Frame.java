package io.ferrylog.internal.format;

/**
 * The eight bytes before each payload, handled as one {@code long}.
 *
 * <pre>
 *  bits 0..27   length of the frame, these eight bytes included, so zeros are never a frame
 *  bits 28..31  flags
 *  bits 32..63  checksum: CRC32C of the payload, combined with length, flags, LSN and salt
 * </pre>
 *
 * A frame verifies only at the LSN and in the epoch that it was written for. That is what rejects
 * the old bytes of a recycled segment or of the ring's last lap, with no zeroing and no pointer to
 * the previous record.
 */
public final class Frame {
  public static final int HEADER_BYTES = 8;
  public static final int MAX_PAYLOAD_BYTES = 128 << 20;

  /** The frame fills a reservation whose encoder failed; readers pass over it. */
  public static final int SKIP = 1 << 28;

  /** The next frame belongs to the same atomic batch. */
  public static final int BATCH_CONTINUES = 1 << 29;

  /** The payload is its own length in 4 bytes, and then what the epoch's codec made of it. */
  public static final int COMPRESSED = 1 << 30;

  /** The payload, compressed or not, is encrypted and followed by a tag. */
  public static final int ENCRYPTED = 1 << 31;

  public static final int PACKED = COMPRESSED | ENCRYPTED;
  public static final int TAG_BYTES = 16;

  private static final int LENGTH_MASK = SKIP - 1;

  private Frame() {}

  public static long header(int payloadBytes, int flags, int payloadCrc, long lsn, long salt) {
    long word = Integer.toUnsignedLong(word(payloadBytes, flags));
    long checksum = payloadCrc ^ (int) Lsns.mix(Lsns.mix(lsn ^ salt) ^ word);
    return checksum << 32 | word;
  }

  /** Returns the lower half of a header. */
  public static int word(int payloadBytes, int flags) {
    return (payloadBytes + HEADER_BYTES) | flags;
  }

  /** Returns the length that a header claims, which may be nonsense until it is verified. */
  public static int frameBytes(long header) {
    return (int) header & LENGTH_MASK;
  }

  /** Returns the flags of a batch's frame at an index. */
  public static int flagsInBatch(int index, int count) {
    return index + 1 < count ? BATCH_CONTINUES : 0;
  }

  public static int flags(long header) {
    return (int) header & ~LENGTH_MASK;
  }

  public static boolean hasPossibleLength(long header) {
    int payloadBytes = frameBytes(header) - HEADER_BYTES;
    int tagBytes = (flags(header) & ENCRYPTED) == 0 ? 0 : TAG_BYTES;
    return payloadBytes >= 0 && payloadBytes <= MAX_PAYLOAD_BYTES + tagBytes;
  }

  public static boolean verifies(long header, int payloadCrc, long lsn, long salt) {
    int payloadBytes = frameBytes(header) - HEADER_BYTES;
    return header == header(payloadBytes, flags(header), payloadCrc, lsn, salt);
  }
}
