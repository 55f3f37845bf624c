package io.ferrylog.internal.space;

import static io.ferrylog.internal.space.StoreSettings.MIN_SEGMENT_BYTES;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.disk.DiskFullException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Two small blank files, from which an epoch can begin on a full disk.
 *
 * <p>Two are enough for any number of epochs, provided that nothing is appended while one is
 * missing: an epoch that begins with the last one follows an empty epoch, whose file replaces it.
 */
final class EmergencyFiles {
  private static final int COUNT = 2;

  private final LogDirectory directory;
  private final Deque<Path> present = new ArrayDeque<>();
  private final Deque<Path> missing = new ArrayDeque<>();

  EmergencyFiles(LogDirectory directory) throws IOException {
    this.directory = directory;
    for (int i = 0; i < COUNT; i++) {
      Path file = directory.emergencyFile(i);
      (isUsable(file) ? present : missing).add(file);
    }
  }

  private boolean isUsable(Path file) throws IOException {
    try {
      return directory.sizeOf(file) >= MIN_SEGMENT_BYTES;
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  boolean areWhole() {
    return missing.isEmpty();
  }

  long sizeBytes() {
    return (long) present.size() * MIN_SEGMENT_BYTES;
  }

  /** Gives each blocks of its own again, in case a copy shares them, as far as there is space. */
  void unshare() throws IOException {
    for (Path file : present) {
      try (DiskFile open = directory.disk().open(file, Disk.Access.WRITE)) {
        open.writeFully(ByteBuffer.allocate(MIN_SEGMENT_BYTES), 0);
        open.force();
      } catch (DiskFullException e) {
        return;
      }
    }
  }

  /** Gives one a segment's name, and returns false if there is none. */
  boolean takeAs(Path segment) throws IOException {
    if (present.isEmpty()) {
      return false;
    }
    directory.renameUnused(present.getFirst(), segment);
    missing.add(present.removeFirst());
    return true;
  }

  /** Makes a missing one from new space. The caller syncs the directory. */
  void replaceOne() throws IOException {
    directory.writeFile(directory.draft(), ByteBuffer.allocate(MIN_SEGMENT_BYTES));
    adopt(directory.draft());
  }

  /** Makes a missing one from a file that is large enough. The caller syncs the directory. */
  void replaceOneWith(Path file) throws IOException {
    try (DiskFile open = directory.disk().open(file, Disk.Access.WRITE)) {
      open.truncate(MIN_SEGMENT_BYTES);
    }
    adopt(file);
  }

  private void adopt(Path file) throws IOException {
    directory.renameUnused(file, missing.getFirst());
    present.add(missing.removeFirst());
  }
}
