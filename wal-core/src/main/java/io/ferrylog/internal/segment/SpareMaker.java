package io.ferrylog.internal.segment;

import static io.ferrylog.internal.segment.StoreSettings.MIN_SEGMENT_BYTES;

import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.segment.SparePool.Spare;
import io.ferrylog.internal.support.Signal;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link SparePool} ahead of the log, with new files and with recycled ones. Segments
 * grow with what the log has taken since it was opened, so a quiet log stays small. For one thread
 * at a time.
 */
final class SpareMaker implements Closeable {
  private final LogDirectory directory;
  private final StoreSettings settings;
  private final SparePool pool;
  private final Signal progress;
  private final Reserves reserves;

  private long nextSequence;
  private long epochBaseLsn;
  private @Nullable Draft draft;

  SpareMaker(
      LogDirectory directory,
      StoreSettings settings,
      SparePool pool,
      Signal progress,
      long nextSequence)
      throws IOException {
    this.directory = directory;
    this.settings = settings;
    this.pool = pool;
    this.progress = progress;
    this.nextSequence = nextSequence;
    this.reserves = new Reserves(directory);
    pool.withhold(!reserves.areWhole());
  }

  /** Takes over a file that an earlier run left after the head; returns false if it is no use. */
  boolean adopt(SegmentFile file) {
    boolean usable = isUsableSize(file.sizeBytes());
    if (usable) {
      pool.add(spare(file.sequence(), file.sizeBytes()));
    }
    return usable;
  }

  /** Returns a spare now, for an epoch or for recovery. The caller syncs the directory. */
  Spare take() throws IOException {
    pool.tryAgain();
    Spare spare = pool.poll();
    for (; spare == null && !pool.isRefusing(); spare = pool.poll()) {
      step();
    }
    if (spare != null) {
      return spare;
    }
    if (!reserves.takeAs(directory.segment(nextSequence))) {
      throw new DiskFullException(directory.segment(nextSequence), pool.lastRefusal());
    }
    pool.withhold(true);
    return spare(nextSequence++, MIN_SEGMENT_BYTES);
  }

  void startEpoch(SegmentHeader head) {
    epochBaseLsn = head.baseLsn();
    pool.startEpoch(head);
  }

  /** Returns the LSN past which the log needs another spare. */
  long refillLsn() {
    return pool.readyEndLsn() - Math.max(nextSegmentBytes() / 2, settings.firstSegmentBytes());
  }

  boolean hasWork() {
    return !pool.isRefusing() && (draft != null || pool.neededLsn() > refillLsn());
  }

  /** Does a bounded amount of work towards the next spare. */
  void step() throws IOException {
    try {
      if (reserves.areWhole() || draft != null) {
        advanceDraft();
      } else {
        reserves.replaceOne();
        pool.withhold(!reserves.areWhole());
      }
    } catch (DiskFullException e) {
      close();
      pool.refuseRequests(e);
    }
    progress.signalAll();
  }

  private void advanceDraft() throws IOException {
    if (draft == null) {
      boolean sparse = !settings.preallocate();
      draft = new Draft(directory, settings.writeAccess(), nextSegmentBytes(), sparse);
    }
    if (fillSome(draft)) {
      draft.finishAs(directory.segment(nextSequence));
      pool.add(spare(nextSequence++, draft.filledBytes()));
      draft = null;
    }
  }

  /** Returns whether the draft is as large as it gets: the last of a disk makes a smaller spare. */
  private static boolean fillSome(Draft draft) throws IOException {
    try {
      return draft.step();
    } catch (DiskFullException e) {
      if (draft.filledBytes() < MIN_SEGMENT_BYTES) {
        throw e;
      }
      return true;
    }
  }

  private long nextSegmentBytes() {
    long grownBytes = epochBaseLsn == 0 ? 0 : 2 * (pool.neededLsn() - epochBaseLsn);
    long bytes = Math.max(Lsns.alignUp(grownBytes), settings.firstSegmentBytes());
    return Math.min(bytes, settings.segmentBytes());
  }

  /** Recycles or deletes segments that the control file no longer names. */
  void discard(Collection<Long> sequences) throws IOException {
    if (sequences.isEmpty()) {
      return;
    }
    List<Spare> recycled = new ArrayList<>();
    long spareBytes = pool.spareBytes();
    for (long sequence : sequences) {
      Spare spare = discard(directory.segment(sequence), spareBytes);
      if (spare != null) {
        recycled.add(spare);
        spareBytes += spare.capacityBytes();
      }
    }
    // Before they are offered: a commit in a file whose name a power cut takes back would be lost.
    directory.sync();
    recycled.forEach(pool::add);
    pool.withhold(!reserves.areWhole());
    pool.tryAgain();
    progress.signalAll();
  }

  private @Nullable Spare discard(Path file, long spareBytes) throws IOException {
    try {
      long sizeBytes = directory.sizeOf(file);
      if (!reserves.areWhole() && sizeBytes >= MIN_SEGMENT_BYTES) {
        reserves.replaceOneWith(file);
      } else if (isWorthRecycling(sizeBytes, spareBytes)) {
        directory.disk().rename(file, directory.segment(nextSequence));
        return spare(nextSequence++, sizeBytes);
      } else {
        directory.disk().delete(file);
      }
    } catch (DiskFullException | NoSuchFileException e) {
      directory.disk().delete(file);
    }
    return null;
  }

  /**
   * With no spare, the head of a log on a full disk could never be finished, and so never freed.
   */
  private boolean isWorthRecycling(long sizeBytes, long spareBytes) {
    boolean anyWillDo = pool.isRefusing() || spareBytes <= settings.overshootBytes();
    return isUsableSize(sizeBytes)
        && (sizeBytes >= nextSegmentBytes() || anyWillDo)
        && spareBytes + sizeBytes <= settings.maxSpareBytes();
  }

  private boolean isUsableSize(long sizeBytes) {
    return sizeBytes >= MIN_SEGMENT_BYTES && sizeBytes <= settings.segmentBytes();
  }

  private static Spare spare(long sequence, long sizeBytes) {
    return new Spare(sequence, Lsns.alignDown(sizeBytes) - SegmentHeader.DATA_OFFSET);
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
