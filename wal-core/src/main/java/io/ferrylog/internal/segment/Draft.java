package io.ferrylog.internal.segment;

import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.Lsns;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A blank file in the making. Java cannot ask for blocks without writing them, and a force is
 * cheapest on blocks that have been written before, so it is filled with zeros. That is done in
 * steps, between which the thread sees to other work.
 */
final class Draft implements Closeable {
  private static final int STEP_BYTES = 1 << 20;

  /** Bounds what a commit's force can queue behind. */
  private static final int FORCE_EVERY_BYTES = 8 << 20;

  private static final ByteBuffer ZEROS = Ring.allocateAligned(STEP_BYTES);

  private final LogDirectory directory;
  private final DiskFile file;
  private final long sizeBytes;
  private final boolean sparse;
  private long filledBytes;

  Draft(LogDirectory directory, Disk.Access access, long sizeBytes, boolean sparse)
      throws IOException {
    this.directory = directory;
    this.sizeBytes = sizeBytes;
    this.sparse = sparse;
    directory.disk().delete(directory.draft());
    directory.disk().open(directory.draft(), Disk.Access.CREATE).close();
    this.file = directory.disk().open(directory.draft(), access);
  }

  /** Writes zeros from the start of a file. */
  static void zero(DiskFile file, long bytes) throws IOException {
    for (long offset = 0; offset < bytes; offset += STEP_BYTES) {
      file.writeFully(ZEROS.slice(0, (int) Math.min(STEP_BYTES, bytes - offset)), offset);
    }
  }

  /** Fills some more, and returns whether the file has its size. */
  boolean step() throws IOException {
    long offset = sparse ? sizeBytes - Lsns.BLOCK_BYTES : filledBytes;
    int bytes = (int) Math.min(STEP_BYTES, sizeBytes - offset);
    filledBytes = offset + file.write(ZEROS.slice(0, bytes), offset);
    if (filledBytes < sizeBytes && filledBytes % FORCE_EVERY_BYTES == 0) {
      file.force();
    }
    return filledBytes == sizeBytes;
  }

  /** Returns the size of the file if it were finished now. */
  long filledBytes() {
    return Lsns.alignDown(filledBytes);
  }

  /** Closes the file, and gives it its name durably. */
  void finishAs(Path name) throws IOException {
    file.truncate(filledBytes());
    file.force();
    file.close();
    directory.disk().rename(directory.draft(), name);
    directory.sync();
  }

  /** Gives the file up. */
  @Override
  public void close() throws IOException {
    file.close();
    directory.disk().delete(directory.draft());
  }
}
