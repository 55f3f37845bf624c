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
 * grow with what the log has taken since it was opened, so a quiet log stays small. New ones are
 * filled with zeros, except that a bulk load gets hollow ones, each with a {@link Standby}. For one
 * thread at a time.
 *
 * <p>No record is in these files, so whatever goes wrong with one is a <em>refusal</em>: the work
 * is dropped or kept for later, and the log goes on. Only a directory whose sync fails, or that has
 * gone, is thrown.
 */
public final class SpareMaker implements Closeable {
  /** A commit that meets a write of zeros waits for it, so beside commits these are short. */
  private static final int GENTLE_STEP_BYTES = 64 << 10;

  private final LogDirectory directory;
  private final StoreSettings settings;
  private final WriteModes modes;
  private final SparePool pool;
  private final Leftovers leftovers;
  private final Zeros zeros;
  private final EmergencyFiles emergencyFiles;
  private final Standbys standbys;

  /** Spares whose names a power cut could take back, along with any commit in them. */
  private final Deque<Spare> unsynced = new ArrayDeque<>();

  private boolean namesChanged;
  private boolean emergencyFilesAreDurable;
  private long nextSequence;
  private long epochBaseLsn;
  private long neededLsn;
  private boolean isBulkLoad;
  private boolean isAwaited = true;
  private @Nullable Draft draft;
  private @Nullable Throwable refusal;

  public SpareMaker(
      LogDirectory directory,
      StoreSettings settings,
      WriteModes modes,
      SparePool pool,
      Leftovers leftovers,
      Zeros zeros,
      long nextSequence)
      throws IOException {
    this.directory = directory;
    this.settings = settings;
    this.modes = modes;
    this.pool = pool;
    this.leftovers = leftovers;
    this.standbys = new Standbys(directory, settings);
    this.zeros = zeros;
    this.nextSequence = nextSequence;
    this.emergencyFiles = new EmergencyFiles(directory);
    this.emergencyFilesAreDurable = emergencyFiles.areWhole();
  }

  public Standbys standbys() {
    return standbys;
  }

  /** Takes over a file that an earlier run left after the head; returns false if it is no use. */
  public boolean adopt(SegmentFile file) {
    boolean usable = !file.isHollow() && isUsableSize(file.sizeBytes());
    if (usable) {
      pool.add(new Spare(file.sequence(), file.sizeBytes(), Spare.Kind.FILLED));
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
        Spare spare = new Spare(nextSequence, MIN_SEGMENT_BYTES, Spare.Kind.FILLED);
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

  /**
   * Sets what the log is doing.
   *
   * @param awaited whether an append waits for the next spare
   */
  public void setLoad(boolean bulk, boolean awaited) {
    isBulkLoad = bulk;
    isAwaited = awaited;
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
        } else if (draft != null) {
          advanceDraft(draft);
        } else if (emergencyFiles.areWhole()) {
          beginSpare();
        } else {
          replaceEmergencyFile();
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

  /** A free standby comes first, since no append can use its space until this is done. */
  private void replaceEmergencyFile() throws IOException {
    namesChanged = true;
    Standby free = standbys.findFree();
    if (free == null || free.sizeBytes() < MIN_SEGMENT_BYTES) {
      emergencyFiles.replaceOne();
    } else {
      free.setGone(); // first, since it may end up shortened and still under its name
      free.close();
      emergencyFiles.replaceOneWith(free.path());
    }
  }

  private void beginSpare() throws IOException {
    Standby free = standbys.findFree();
    if (free != null) {
      useStandby(free);
    } else if (modes.filling() == WriteModes.Filling.NEVER) {
      makeHollow(nextSegmentBytes(), null);
    } else {
      draft = new Draft(directory, modes, nextSegmentBytes());
      advanceDraft(draft);
    }
  }

  /** Puts it behind a hollow spare, or else makes a spare of it. */
  private void useStandby(Standby free) throws IOException {
    if (wantsHollow(free.sizeBytes())) {
      free.open(modes.mainAccess());
      try {
        makeHollow(free.sizeBytes(), free);
        free.setTaken(true);
        return;
      } catch (DiskFullException e) {
        // The standby itself is the last space there is.
      }
    }
    retire(free, free.sizeBytes() >= MIN_SEGMENT_BYTES);
  }

  private void retire(Standby free, boolean asSpare) throws IOException {
    free.close();
    if (asSpare) {
      rename(free.path(), free.sizeBytes(), Spare.Kind.FILLED);
    } else {
      directory.disk().delete(free.path());
    }
    free.setGone();
  }

  private boolean wantsHollow(long bytes) {
    return modes.filling() == WriteModes.Filling.UNLESS_BULK
        && isBulkLoad
        && bytes == settings.segmentBytes()
        && bytes == nextSegmentBytes();
  }

  private void makeHollow(long bytes, @Nullable Standby standby) throws IOException {
    Spare spare = new Spare(nextSequence, bytes, Spare.Kind.HOLLOW, standby);
    Draft.makeHollow(directory, nextSequence, bytes);
    named(spare);
  }

  private void advanceDraft(Draft growing) throws IOException {
    if (fillSome(growing)) {
      // A standby's name is synced along with that of its first hollow spare.
      if (!wantsHollow(growing.filledBytes()) || !standbys.tryAdd(growing)) {
        Spare spare = new Spare(nextSequence, growing.filledBytes(), Spare.Kind.FILLED);
        growing.finishAs(directory.segment(nextSequence));
        named(spare);
      }
      draft = null;
    }
  }

  /** Returns whether the draft is as large as it gets: the last of a disk makes a smaller spare. */
  private boolean fillSome(Draft growing) throws IOException {
    try {
      return growing.step(
          zeros, isBulkLoad || isAwaited ? Zeros.MAX_WRITE_BYTES : GENTLE_STEP_BYTES);
    } catch (DiskFullException e) {
      if (growing.filledBytes() < MIN_SEGMENT_BYTES || growing.hasFailedForce()) {
        throw e;
      }
      return true;
    }
  }

  private void closeDraft() throws IOException {
    Draft unfinished = draft;
    draft = null;
    if (unfinished != null) {
      unfinished.close();
    }
  }

  private void dropDraft() {
    try {
      closeDraft();
    } catch (IOException | OutOfMemoryError e) {
      // The next draft starts by deleting this one.
    }
  }

  private void rename(Path file, long sizeBytes, Spare.Kind kind) throws IOException {
    Spare spare = new Spare(nextSequence, sizeBytes, kind);
    directory.disk().rename(file, directory.segment(nextSequence));
    named(spare);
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

  /**
   * Recycles or deletes the leftovers, as far as that is not refused. A log that recycles needs no
   * standbys, so the free ones go the same way.
   */
  public void discardLeftovers() throws IOException {
    if (leftovers.isEmpty()) {
      return;
    }
    namesChanged = true;
    try {
      for (Standby free = standbys.findFree(); free != null; free = standbys.findFree()) {
        retire(free, isWorthRecycling(free.sizeBytes()));
      }
    } catch (IOException e) {
      // It stays a standby.
    }
    leftovers.discard(this::reuse);
    tryAgain();
    syncNames();
  }

  private boolean reuse(Path file, long sizeBytes) throws IOException {
    if (!emergencyFiles.areWhole() && sizeBytes >= MIN_SEGMENT_BYTES) {
      emergencyFiles.replaceOneWith(file);
    } else if (isWorthRecycling(sizeBytes)) {
      rename(file, sizeBytes, Spare.Kind.RECYCLED);
    } else {
      return false;
    }
    return true;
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
    if (spare != null) {
      leftovers.add(spare.sequence(), false);
      spare.abandon();
    }
  }

  /** Gives up the spare that is being made, if any. The standbys stay for the next opening. */
  @Override
  public void close() throws IOException {
    try (standbys) {
      closeDraft();
    }
  }
}
