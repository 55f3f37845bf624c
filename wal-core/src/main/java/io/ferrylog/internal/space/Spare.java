package io.ferrylog.internal.space;

import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.format.SegmentHeader;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A file with its final name, its blocks and its directory entry all on the disk. */
public final class Spare {
  private final long sequence;
  private final long capacityBytes;

  /** Null until it is opened. Guarded by the pool. */
  @Nullable DiskFile file;

  /** The next in the pool. */
  @Nullable Spare next;

  Spare(long sequence, long fileBytes) {
    this.sequence = sequence;
    this.capacityBytes = Lsns.alignDown(fileBytes) - SegmentHeader.DATA_OFFSET;
  }

  public long sequence() {
    return sequence;
  }

  public long capacityBytes() {
    return capacityBytes;
  }

  /** Returns the file of a spare that has been opened. */
  public DiskFile file() {
    return Objects.requireNonNull(file);
  }
}
