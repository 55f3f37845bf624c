package io.ferrylog.internal.space;

import org.jspecify.annotations.Nullable;

/**
 * The options that concern files.
 *
 * @param segmentBytes the size of a full-grown segment file, a multiple of a block
 * @param directIo null to leave it to the log
 * @param preallocate null to leave it to the log
 * @param archives whether a segment is kept until the archive has it
 */
public record StoreSettings(
    long segmentBytes,
    long maxSpareBytes,
    @Nullable Boolean directIo,
    @Nullable Boolean preallocate,
    boolean mapsMark,
    boolean archives) {

  public static final int MIN_SEGMENT_BYTES = 64 << 10;

  private static final int FIRST_SEGMENT_BYTES = 2 << 20;
  private static final int BULK_BYTES = 128 << 10;

  /**
   * Returns how many bytes a force covers in a bulk load, at least. New blocks slow a force down,
   * which matters only for less; zeros take bandwidth, which matters only for more.
   */
  public long bulkBytes() {
    return Math.min(BULK_BYTES, segmentBytes / 8);
  }

  /** Returns the size that segments start at. */
  long firstSegmentBytes() {
    return Math.min(FIRST_SEGMENT_BYTES, segmentBytes);
  }

  /** Returns the space that is kept ready beyond what appends are admitted to. */
  public int overshootBytes() {
    return (int) firstSegmentBytes() / 2;
  }
}
