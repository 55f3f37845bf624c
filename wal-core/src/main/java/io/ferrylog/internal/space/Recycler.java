package io.ferrylog.internal.space;

import static io.ferrylog.internal.space.StoreSettings.MIN_SEGMENT_BYTES;

import io.ferrylog.internal.directory.SegmentFile;
import java.io.IOException;
import java.nio.file.Path;

/** Finds a new use for files that the log has done with. For one thread at a time. */
final class Recycler {
  /**
   * A log that is a segment short now and then would fill a standby each time, were they given up
   * sooner.
   */
  private static final int RECYCLED_BEFORE_STANDBYS_GO = 16;

  private final StoreSettings settings;
  private final SparePlan plan;
  private final SpareNames names;
  private final EmergencyFiles emergencyFiles;
  private final HeadroomFiles headroomFiles;
  private final Eraser eraser;
  private long recycledInARow;

  /** A segment with a lower number may share its blocks with a copy, and so is no space. */
  private long firstUnsharedSequence;

  Recycler(
      StoreSettings settings,
      SparePlan plan,
      SpareNames names,
      EmergencyFiles emergencyFiles,
      HeadroomFiles headroomFiles,
      Eraser eraser) {
    this.eraser = eraser;
    this.headroomFiles = headroomFiles;
    this.settings = settings;
    this.plan = plan;
    this.names = names;
    this.emergencyFiles = emergencyFiles;
  }

  void distrustBefore(long sequence) {
    firstUnsharedSequence = Math.max(firstUnsharedSequence, sequence);
  }

  /**
   * Makes a spare, an emergency file or a headroom file of a file whose every block is written.
   *
   * @param erases whether its bytes must not stay
   * @param isShortOfSpace whether a new spare has been refused
   * @return false if there is no use for it
   */
  boolean tryReuse(Path file, SegmentFile found, boolean erases, boolean isShortOfSpace)
      throws IOException {
    long sizeBytes = found.sizeBytes();
    boolean isUnshared = found.sequence() >= firstUnsharedSequence;
    boolean forEmergency = !emergencyFiles.areWhole() && sizeBytes >= MIN_SEGMENT_BYTES;
    boolean forHeadroom = isUnshared && headroomFiles.wants(sizeBytes);
    if (!forEmergency
        && !forHeadroom
        && !(isUnshared && isWorthRecycling(sizeBytes, isShortOfSpace))) {
      return false;
    }
    if (erases) {
      eraser.erase(file);
    }
    if (forEmergency) {
      names.noteChange();
      emergencyFiles.replaceOneWith(file);
    } else if (forHeadroom) {
      names.noteChange();
      headroomFiles.adopt(file, sizeBytes);
    } else {
      names.rename(file, sizeBytes, Spare.Kind.RECYCLED);
      recycledInARow++;
    }
    return true;
  }

  void noteStandbyWasNeeded() {
    recycledInARow = 0;
  }

  /** Recycles or deletes the free standbys, once the log gets by on recycled files. */
  void retireFree(Standbys standbys, boolean isShortOfSpace) {
    if (recycledInARow < RECYCLED_BEFORE_STANDBYS_GO && !isShortOfSpace) {
      return;
    }
    try {
      for (Standby free = standbys.findFree(); free != null; free = standbys.findFree()) {
        if (isWorthRecycling(free.sizeBytes(), isShortOfSpace)) {
          free.becomeSpare(names);
        } else {
          free.delete();
        }
      }
    } catch (IOException e) {
      // It stays a standby.
    }
  }

  /**
   * With no spare, the head of a log on a full disk could never be finished, and so never freed.
   */
  private boolean isWorthRecycling(long sizeBytes, boolean isShortOfSpace) {
    long spareBytes = names.spareBytes();
    boolean anyWillDo = isShortOfSpace || spareBytes <= settings.overshootBytes();
    return plan.isUsableSize(sizeBytes)
        && (sizeBytes >= plan.nextSegmentBytes() || anyWillDo)
        && spareBytes + sizeBytes - settings.headroomBytes() <= settings.maxSpareBytes();
  }
}
