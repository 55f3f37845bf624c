package io.ferrylog.internal.space;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.runtime.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A segment file that is open for writing, in each of the {@link WriteModes}. One thread at a time
 * writes, and the flusher may force meanwhile.
 */
public final class SegmentOutput implements Closeable {
  /** With 4 KiB commits, one force in 64 then has to make new blocks durable. */
  private static final int FILL_AHEAD_BYTES = 256 << 10;

  private final long sequence;
  private final long fullBytes;
  private final WriteModes modes;

  /** The one that is forced. It is told of every write-back that has failed since it was opened. */
  private DiskFile main;

  /** A second descriptor, if the log chooses between direct and buffered writes. */
  private @Nullable DiskFile direct;

  private Spare.Kind kind;
  private @Nullable Standby standby;

  /** How far a hollow file has its blocks. */
  private long writtenBytes = SegmentHeader.DATA_OFFSET;

  private SegmentOutput(Spare spare, WriteModes modes, DiskFile main, @Nullable DiskFile direct) {
    this.sequence = spare.sequence();
    this.fullBytes = SegmentHeader.DATA_OFFSET + spare.capacityBytes();
    this.modes = modes;
    this.main = main;
    this.direct = direct;
    this.kind = spare.kind();
    this.standby = spare.standby();
  }

  static SegmentOutput open(LogDirectory directory, Spare spare, WriteModes modes)
      throws IOException {
    Path path = directory.segment(spare.sequence());
    try (Resources files = new Resources()) {
      DiskFile main = files.add(directory.disk().open(path, modes.mainAccess()));
      DiskFile direct =
          modes.buffered() && modes.direct()
              ? files.add(directory.disk().open(path, Disk.Access.WRITE_DIRECT))
              : null;
      SegmentOutput output = new SegmentOutput(spare, modes, main, direct);
      files.disown();
      return output;
    }
  }

  /** Returns whether it was not filled before use. */
  public boolean isHollow() {
    return kind == Spare.Kind.HOLLOW;
  }

  /** Returns whether {@link #moveToStandby} can mend a write that finds the disk full. */
  public boolean hasStandby() {
    return standby != null;
  }

  /**
   * Returns whether a write is to go past the page cache. Where there is a choice, it does unless
   * the cache pays: for a reader, or for a bulk load on a recycled file, whose pages the cache
   * still has from the last lap. They take the bytes with no allocation, and during a force too.
   */
  public boolean choosesDirect(boolean hasReader, boolean isBulk) {
    boolean cachePays = hasReader || (isBulk && kind == Spare.Kind.RECYCLED);
    return !modes.buffered() || (direct != null && !cachePays);
  }

  /** Writes whole blocks. */
  public void write(ByteBuffer blocks, long offset, boolean directly) throws IOException {
    long endOffset = offset + blocks.remaining();
    descriptor(directly).writeFully(blocks, offset);
    writtenBytes = Math.max(writtenBytes, endOffset);
  }

  /** Writes zeros ahead, if the file has a standby and its blocks end before an offset. */
  public void fillAhead(long endOffset, Zeros zeros, boolean directly) throws IOException {
    if (hasStandby() && writtenBytes < Math.min(endOffset, fullBytes)) {
      long aheadBytes = Math.min(FILL_AHEAD_BYTES, Lsns.alignUp(fullBytes / 4));
      long filledBytes = Math.min(writtenBytes + aheadBytes, fullBytes);
      zeros.fill(descriptor(directly), writtenBytes, filledBytes);
      writtenBytes = filledBytes;
    }
  }

  private DiskFile descriptor(boolean directly) {
    return directly && direct != null ? direct : main;
  }

  public void force() throws IOException {
    main.force();
  }

  /**
   * Goes on in the standby, for the flusher. The file must have been forced since the last write,
   * or bytes that the kernel has dropped could be copied unnoticed. The caller syncs the directory.
   *
   * @param bytes the whole blocks that have been written
   * @param scratch memory that direct I/O accepts
   */
  public void moveToStandby(long bytes, ByteBuffer scratch) throws IOException {
    DiskFile copy = Objects.requireNonNull(standby).replace(sequence, main, bytes, scratch);
    standby = null;
    kind = Spare.Kind.FILLED;
    try {
      closeDescriptors();
    } finally {
      main = copy;
      direct = null;
    }
  }

  private void closeDescriptors() throws IOException {
    try {
      if (direct != null) {
        direct.close();
      }
    } finally {
      main.close();
    }
  }

  /** Frees the standby too. Nothing that is written may still need it. */
  @Override
  public void close() throws IOException {
    Standby freed = standby;
    standby = null; // first, since it may belong to another segment by the next call
    if (freed != null) {
      freed.setTaken(false);
    }
    closeDescriptors();
  }
}
