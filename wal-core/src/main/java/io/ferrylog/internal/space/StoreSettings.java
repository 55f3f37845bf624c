package io.ferrylog.internal.space;

import io.ferrylog.internal.disk.Disk;

/**
 * The options that concern files.
 *
 * @param segmentBytes the size of a full-grown segment file, a multiple of a block
 * @param archives whether a segment is kept until the archive has it
 */
public record StoreSettings(
    long segmentBytes,
    long maxSpareBytes,
    boolean directIo,
    boolean preallocate,
    boolean mapsMark,
    boolean archives) {

  public static final int MIN_SEGMENT_BYTES = 64 << 10;

  private static final int FIRST_SEGMENT_BYTES = 2 << 20;

  /** Returns the size that segments start at. */
  long firstSegmentBytes() {
    return Math.min(FIRST_SEGMENT_BYTES, segmentBytes);
  }

  /** Returns the space that is kept ready beyond what appends are admitted to. */
  public int overshootBytes() {
    return (int) firstSegmentBytes() / 2;
  }

  Disk.Access writeAccess() {
    return directIo ? Disk.Access.WRITE_DIRECT : Disk.Access.WRITE;
  }
}
