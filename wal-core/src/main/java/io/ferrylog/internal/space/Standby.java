package io.ferrylog.internal.space;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.HollowMark;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A filled file that stands behind a <em>hollow</em> segment, which gets its blocks only as it is
 * written.
 *
 * <p>Filling every segment with zeros would halve the speed of a bulk load. But a byte may be
 * accepted only if a block that is already written can take it: Java cannot reserve blocks, and
 * free space can go to other programs. So if the disk runs full under a hollow segment, what it has
 * is copied into its standby, which takes its name. Otherwise the standby is free again once the
 * segment is full and forced, and one fill serves any number of segments.
 */
final class Standby implements Closeable {
  private final LogDirectory directory;
  private final Path path;
  private final long sizeBytes;
  private @Nullable DiskFile file;

  /** Set by the housekeeper, and cleared by whoever closes the segment. */
  private volatile boolean taken;

  private volatile boolean gone;

  Standby(LogDirectory directory, Path path, long sizeBytes) {
    this.directory = directory;
    this.path = path;
    this.sizeBytes = sizeBytes;
  }

  Path path() {
    return path;
  }

  long sizeBytes() {
    return sizeBytes;
  }

  /** It stays open from now on, in case the process runs out of descriptors too. */
  void open(Disk.Access access) throws IOException {
    if (file == null) {
      file = directory.disk().open(path, access);
    }
  }

  boolean isFree() {
    return !taken && !gone;
  }

  void setTaken(boolean isTaken) {
    taken = isTaken;
  }

  /** Returns whether its file has got another name, or has been deleted. */
  boolean isGone() {
    return gone;
  }

  void setGone() {
    gone = true;
  }

  /**
   * Copies the start of a segment, forces the copy, and gives it the segment's name. A crash leaves
   * either file under that name, and both hold those bytes. The caller syncs the directory before
   * it counts on later ones.
   *
   * @param scratch memory that both files accept
   * @return the open file, which the caller closes
   */
  DiskFile replace(long sequence, DiskFile segment, long bytes, ByteBuffer scratch)
      throws IOException {
    DiskFile copy = Objects.requireNonNull(file);
    for (long offset = 0; offset < bytes; offset += scratch.limit()) {
      scratch.clear().limit((int) Math.min(scratch.capacity(), bytes - offset));
      if (!segment.readFully(scratch, offset)) {
        throw new EOFException(directory.segment(sequence) + " has lost bytes from its end");
      }
      if (offset == 0 && scratch.limit() >= HollowMark.END_OFFSET) {
        HollowMark.put(scratch, sequence, false);
      }
      copy.writeFully(scratch.flip(), offset);
    }
    copy.force();
    directory.disk().rename(path, directory.segment(sequence));
    file = null;
    gone = true;
    return copy;
  }

  /** Makes the next spare of this free one. */
  void becomeSpare(SpareNames names) throws IOException {
    close();
    names.rename(path, sizeBytes, Spare.Kind.FILLED);
    gone = true;
  }

  void delete() throws IOException {
    close();
    directory.disk().delete(path);
    gone = true;
  }

  /** Closes the file, which {@link #open} can open again. */
  @Override
  public void close() throws IOException {
    DiskFile open = file;
    file = null;
    if (open != null) {
      open.close();
    }
  }
}
