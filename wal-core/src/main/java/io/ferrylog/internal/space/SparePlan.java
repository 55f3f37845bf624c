package io.ferrylog.internal.space;

import static io.ferrylog.internal.space.StoreSettings.MIN_SEGMENT_BYTES;

import io.ferrylog.internal.format.Lsns;

/**
 * Says when the log needs another spare, and of what size and kind. Segments grow with what the log
 * has taken in this epoch, so a quiet log stays small. It does no I/O. For one thread at a time.
 */
public final class SparePlan {
  private final StoreSettings settings;
  private final WriteModes modes;
  private final SparePool pool;
  private long epochBaseLsn;
  private long neededLsn;
  private boolean isBulkLoad;
  private boolean isAwaited = true;

  SparePlan(StoreSettings settings, WriteModes modes, SparePool pool) {
    this.settings = settings;
    this.modes = modes;
    this.pool = pool;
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

  /** Returns the LSN past which the log needs another spare. */
  public long refillLsn() {
    return pool.endLsn() - Math.max(nextSegmentBytes() / 2, settings.firstSegmentBytes());
  }

  boolean needsSpare() {
    return neededLsn > refillLsn();
  }

  /** Returns whether the next spare matters more than the latency of commits. */
  boolean isUrgent() {
    return isBulkLoad || isAwaited;
  }

  long nextSegmentBytes() {
    long grownBytes = epochBaseLsn == 0 ? 0 : 2 * (neededLsn - epochBaseLsn);
    long wantedBytes = Lsns.alignUp(grownBytes);
    long bytes = Math.max(wantedBytes, settings.firstSegmentBytes());
    return Math.min(bytes, settings.segmentBytes());
  }

  /** Returns whether a filled file of this size is to be a standby, and not a spare itself. */
  boolean wantsHollow(long bytes) {
    return modes.filling() == WriteModes.Filling.UNLESS_BULK
        && isBulkLoad
        && bytes == settings.segmentBytes()
        && bytes == nextSegmentBytes();
  }

  boolean isUsableSize(long sizeBytes) {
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
}
