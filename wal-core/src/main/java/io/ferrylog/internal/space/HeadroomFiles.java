package io.ferrylog.internal.space;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.format.SegmentHeader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Small blank files that hold the headroom's disk space, and become spares when the disk is full.
 *
 * <p>The rest of the head or a large spare would do for a running log. But an epoch gives back what
 * the old head has left, and on a full disk somebody else may get those blocks. This way it gives
 * back one small file's at most. For one thread at a time.
 */
final class HeadroomFiles {
  private final LogDirectory directory;
  private final StoreSettings settings;
  private final NavigableMap<Long, Long> sizesByNumber = new TreeMap<>();
  private long capacityBytes;

  HeadroomFiles(LogDirectory directory, StoreSettings settings) throws IOException {
    this.directory = directory;
    this.settings = settings;
    for (long number : directory.listHeadroom()) {
      add(number, directory.sizeOf(directory.headroomFile(number)));
    }
  }

  private void add(long number, long sizeBytes) {
    sizesByNumber.put(number, sizeBytes);
    capacityBytes += capacityOf(sizeBytes);
  }

  private void forget(long number) {
    capacityBytes -= capacityOf(Objects.requireNonNull(sizesByNumber.remove(number)));
  }

  /** A file that is too small for a segment holds nothing. */
  private static long capacityOf(long sizeBytes) {
    return sizeBytes < StoreSettings.MIN_SEGMENT_BYTES
        ? 0
        : Lsns.alignDown(sizeBytes) - SegmentHeader.DATA_OFFSET;
  }

  /** Returns how many bytes of records they can take. */
  long capacityBytes() {
    return capacityBytes;
  }

  /** Returns how much of the headroom they lack. */
  long missingBytes() {
    return Math.max(0, settings.headroomOnDiskBytes() - capacityBytes);
  }

  /** Returns whether a file of this size would do for one that is missing. */
  boolean wants(long sizeBytes) {
    return missingBytes() > 0
        && sizeBytes >= StoreSettings.MIN_SEGMENT_BYTES
        && sizeBytes <= settings.headroomFileBytes();
  }

  /** Makes one of a draft. The caller syncs the directory. */
  void add(Draft draft) throws IOException {
    long number = nextNumber();
    draft.finishAs(directory.headroomFile(number));
    add(number, draft.filledBytes());
  }

  /** Makes one of a file whose every block is written. The caller syncs the directory. */
  void adopt(Path file, long sizeBytes) throws IOException {
    long number = nextNumber();
    directory.renameUnused(file, directory.headroomFile(number));
    add(number, sizeBytes);
  }

  private long nextNumber() {
    return sizesByNumber.isEmpty() ? 0 : sizesByNumber.lastKey() + 1;
  }

  /** Makes spares of them. */
  void release(SpareNames names) throws IOException {
    while (!sizesByNumber.isEmpty()) {
      Map.Entry<Long, Long> last = sizesByNumber.lastEntry();
      long sizeBytes = Lsns.alignDown(last.getValue());
      if (capacityOf(sizeBytes) == 0) {
        delete(last.getKey());
      } else {
        names.rename(directory.headroomFile(last.getKey()), sizeBytes, Spare.Kind.FILLED);
        forget(last.getKey());
      }
    }
  }

  /** Deletes those that other options had asked for. */
  void dropSurplus() throws IOException {
    for (Map.Entry<Long, Long> file : new TreeMap<>(sizesByNumber).descendingMap().entrySet()) {
      if (capacityBytes - capacityOf(file.getValue()) >= settings.headroomOnDiskBytes()
          || file.getValue() > settings.segmentBytes()) {
        delete(file.getKey());
      }
    }
  }

  /** Gives each blocks of its own again, in case a copy shares them, or else deletes it. */
  void unshare(Zeros zeros) throws IOException {
    for (Map.Entry<Long, Long> file : new TreeMap<>(sizesByNumber).entrySet()) {
      try (DiskFile open =
          directory.disk().open(directory.headroomFile(file.getKey()), Disk.Access.WRITE)) {
        zeros.fill(open, 0, file.getValue());
        open.force();
      } catch (DiskFullException e) {
        delete(file.getKey());
      }
    }
  }

  private void delete(long number) throws IOException {
    directory.disk().delete(directory.headroomFile(number));
    forget(number);
  }
}
