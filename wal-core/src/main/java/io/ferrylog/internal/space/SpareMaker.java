package io.ferrylog.internal.space;

import static io.ferrylog.internal.space.StoreSettings.MIN_SEGMENT_BYTES;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.directory.SegmentFile;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.disk.SyncNotBegunException;
import io.ferrylog.internal.format.Lsns;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link SparePool} ahead of the log, with new files and with recycled ones. Segments
 * grow with what the log has taken since it was opened, so a quiet log stays small. For one thread
 * at a time.
 *
 * <p>No record is in these files, so whatever goes wrong with one is a <em>refusal</em>: the work
 * is dropped or kept for later, and the log goes on. Only a directory whose sync fails, or that has
 * gone, is thrown.
 */
public final class SpareMaker implements Closeable {
  private final LogDirectory directory;
  private final StoreSettings settings;
  private final SparePool pool;
  private final Zeros zeros;
  private final EmergencyFiles emergencyFiles;

  /**
   * Segments that the control file no longer names, and that have yet to be recycled or deleted.
   */
  private final Deque<Long> leftovers = new ArrayDeque<>();

  /** Spares whose names a power cut could take back, along with any commit in them. */
  private final Deque<Spare> unsynced = new ArrayDeque<>();

  private boolean namesChanged;
  private boolean emergencyFilesAreDurable;
  private long nextSequence;
  private long epochBaseLsn;
  private long neededLsn;
  private @Nullable Draft draft;
  private @Nullable Throwable refusal;

  public SpareMaker(
      LogDirectory directory,
      StoreSettings settings,
      SparePool pool,
      Zeros zeros,
      long nextSequence)
      throws IOException {
    this.directory = directory;
    this.settings = settings;
    this.pool = pool;
    this.zeros = zeros;
    this.nextSequence = nextSequence;
    this.emergencyFiles = new EmergencyFiles(directory);
    this.emergencyFilesAreDurable = emergencyFiles.areWhole();
  }

  /** Takes over a file that an earlier run left after the head; returns false if it is no use. */
  public boolean adopt(SegmentFile file) {
    boolean usable = isUsableSize(file.sizeBytes());
    if (usable) {
      pool.add(new Spare(file.sequence(), file.sizeBytes()));
    }
    return usable;
  }

  /**
   * Sees to it that the pool has a first spare and that it is open, for an epoch or for recovery.
   * The caller syncs the directory.
   *
   * @return why there is none, or null
   */
  public @Nullable Throwable provideOne() throws IOException {
    for (tryAgain(); pool.isEmpty() && refusal == null; ) {
      step();
    }
    try {
      if (pool.isEmpty() && refusal instanceof DiskFullException) {
        Spare spare = new Spare(nextSequence, MIN_SEGMENT_BYTES);
        if (emergencyFiles.takeAs(directory.segment(nextSequence))) {
          emergencyFilesAreDurable = false;
          nextSequence++;
          pool.add(spare);
        }
      }
      if (pool.isEmpty()) {
        return refusal;
      }
      pool.openFirst();
      return null;
    } catch (IOException e) {
      return e;
    }
  }

  /** Counts space from the base of an epoch, whose head is still the pool's first spare. */
  public void startEpoch(long baseLsn) {
    epochBaseLsn = baseLsn;
    neededLsn = baseLsn;
    pool.startEpoch(baseLsn);
  }

  /** Sets how far the log has reserved, or has asked to. */
  public void setNeeded(long lsn) {
    neededLsn = lsn;
  }

  /** Returns how far appends may be admitted: nowhere while an emergency file is missing. */
  public long readyEndLsn() {
    return emergencyFilesAreDurable ? pool.openEndLsn() : 0;
  }

  /** Returns the LSN past which the log needs another spare. */
  public long refillLsn() {
    return pool.endLsn() - Math.max(nextSegmentBytes() / 2, settings.firstSegmentBytes());
  }

  /** Returns what stopped the work, unless there has been a reason to try again since. */
  public @Nullable Throwable refusal() {
    return refusal;
  }

  public void tryAgain() {
    refusal = null;
  }

  public boolean hasWork() {
    return refusal == null
        && (draft != null
            || namesChanged
            || !emergencyFilesAreDurable
            || pool.firstUnopened() != null
            || neededLsn > refillLsn());
  }

  /** Does a bounded amount of work towards the next spare. */
  public void step() throws IOException {
    if (!namesChanged) {
      try {
        Spare unopened = pool.firstUnopened();
        if (unopened != null) {
          pool.open(unopened);
        } else if (emergencyFiles.areWhole() || draft != null) {
          advanceDraft();
        } else {
          namesChanged = true;
          emergencyFiles.replaceOne();
        }
      } catch (NoSuchFileException e) {
        throw e;
      } catch (IOException | OutOfMemoryError e) {
        refusal = e;
        dropDraft();
      }
    }
    syncNames();
  }

  private void advanceDraft() throws IOException {
    if (draft == null) {
      boolean sparse = !settings.preallocate();
      draft = new Draft(directory, settings.writeAccess(), nextSegmentBytes(), sparse);
    }
    if (fillSome(draft)) {
      Spare spare = new Spare(nextSequence, draft.filledBytes());
      draft.finishAs(directory.segment(nextSequence));
      named(spare);
      draft = null;
    }
  }

  /** Returns whether the draft is as large as it gets: the last of a disk makes a smaller spare. */
  private boolean fillSome(Draft growing) throws IOException {
    try {
      return growing.step(zeros);
    } catch (DiskFullException e) {
      if (growing.filledBytes() < MIN_SEGMENT_BYTES || growing.hasFailedForce()) {
        throw e;
      }
      return true;
    }
  }

  private void dropDraft() {
    try {
      close();
    } catch (IOException | OutOfMemoryError e) {
      // The next draft starts by deleting this one.
    }
  }

  private void named(Spare spare) {
    namesChanged = true;
    unsynced.add(spare);
    nextSequence++;
  }

  private void syncNames() throws IOException {
    if (namesChanged) {
      try {
        directory.sync();
      } catch (SyncNotBegunException e) {
        refusal = e;
        return;
      }
      while (!unsynced.isEmpty()) {
        pool.add(unsynced.remove());
      }
      emergencyFilesAreDurable = emergencyFiles.areWhole();
      namesChanged = false;
    }
  }

  private long nextSegmentBytes() {
    long grownBytes = epochBaseLsn == 0 ? 0 : 2 * (neededLsn - epochBaseLsn);
    long bytes = Math.max(Lsns.alignUp(grownBytes), settings.firstSegmentBytes());
    return Math.min(bytes, settings.segmentBytes());
  }

  /** Notes a segment that the control file no longer names, for {@link #discardLeftovers}. */
  public void addLeftover(long sequence) {
    leftovers.add(sequence);
  }

  public boolean hasLeftovers() {
    return !leftovers.isEmpty();
  }

  /** Recycles or deletes the leftovers, and keeps for later those for which that is refused. */
  public void discardLeftovers(LentFiles lent) throws IOException {
    if (leftovers.isEmpty()) {
      return;
    }
    for (int count = leftovers.size(); count > 0; count--) {
      long sequence = leftovers.remove();
      try {
        discard(directory.segment(sequence), lent.contains(sequence));
        lent.forget(sequence);
      } catch (IOException e) {
        leftovers.add(sequence);
      }
    }
    tryAgain();
    syncNames();
  }

  private void discard(Path file, boolean lent) throws IOException {
    try {
      long sizeBytes = lent ? 0 : directory.sizeOf(file);
      if (!emergencyFiles.areWhole() && sizeBytes >= MIN_SEGMENT_BYTES) {
        emergencyFiles.replaceOneWith(file);
      } else if (isWorthRecycling(sizeBytes)) {
        directory.disk().rename(file, directory.segment(nextSequence));
        named(new Spare(nextSequence, sizeBytes));
      } else {
        directory.disk().delete(file);
      }
    } catch (DiskFullException | NoSuchFileException e) {
      directory.disk().delete(file);
    }
    namesChanged = true;
  }

  /**
   * With no spare, the head of a log on a full disk could never be finished, and so never freed.
   */
  private boolean isWorthRecycling(long sizeBytes) {
    long spareBytes = pool.spareBytes() + unsynced.stream().mapToLong(Spare::capacityBytes).sum();
    boolean anyWillDo = refusal != null || spareBytes <= settings.overshootBytes();
    return isUsableSize(sizeBytes)
        && (sizeBytes >= nextSegmentBytes() || anyWillDo)
        && spareBytes + sizeBytes <= settings.maxSpareBytes();
  }

  private boolean isUsableSize(long sizeBytes) {
    return sizeBytes >= MIN_SEGMENT_BYTES && sizeBytes <= settings.segmentBytes();
  }

  /**
   * Returns whether the last spare is not wanted, as when it was made for a record that never came.
   */
  public boolean hasSurplus() {
    long lastBytes = pool.lastBytes();
    return pool.spareBytes() > Math.max(settings.maxSpareBytes(), lastBytes)
        && refillLsn() - lastBytes >= neededLsn;
  }

  /** Returns what {@link #readyEndLsn} would be without the last spare. */
  public long readyEndLsnWithoutLast() {
    return Math.min(readyEndLsn(), pool.endLsn() - pool.lastBytes());
  }

  /** Makes the last spare a leftover. No append may have been admitted to it. */
  public void giveUpLast() throws IOException {
    Spare spare = pool.removeLast();
    if (spare == null) {
      return;
    }
    addLeftover(spare.sequence());
    if (spare.file != null) {
      spare.file.close();
    }
  }

  /** Gives up the spare that is being made, if any. */
  @Override
  public void close() throws IOException {
    Draft unfinished = draft;
    draft = null;
    if (unfinished != null) {
      unfinished.close();
    }
  }
}
