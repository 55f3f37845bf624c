package io.ferrylog.internal.space;

import io.ferrylog.internal.frontier.Headroom;
import org.jspecify.annotations.Nullable;

/**
 * The options that concern files.
 *
 * @param segmentBytes the size of a full-grown segment file, a multiple of a block
 * @param directIo null to leave it to the log
 * @param preallocate null to leave it to the log
 * @param sharedBuffer null to leave it to the log
 * @param archives whether a segment is kept until the archive has it
 * @param archiverMayClone whether the archive's copies may share blocks with their segments
 */
public record StoreSettings(
    long segmentBytes,
    long maxSpareBytes,
    long headroomBytes,
    @Nullable Boolean directIo,
    @Nullable Boolean preallocate,
    @Nullable Boolean sharedBuffer,
    boolean archives,
    boolean archiverMayClone) {

  public static final int MIN_SEGMENT_BYTES = 64 << 10;

  private static final int FIRST_SEGMENT_BYTES = 2 << 20;
  private static final int BULK_BYTES = 128 << 10;

  /**
   * Returns the size of a force from which on the load counts as bulk. A smaller force suffers more
   * from having to record new blocks, and a larger one from the bandwidth that zeros take.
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

  /**
   * Returns the headroom. On the disk it is larger, by what ordinary appends can overshoot by, and
   * by what an opening can lose: the rest of the head, if that is too small for a segment.
   */
  public Headroom headroom() {
    return headroomBytes == 0
        ? Headroom.NONE
        : new Headroom(headroomBytes, headroomBytes + overshootBytes() + 2 * MIN_SEGMENT_BYTES);
  }
}
