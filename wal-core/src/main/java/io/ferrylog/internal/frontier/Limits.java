package io.ferrylog.internal.frontier;

/**
 * How far the disk and the cap let one kind of append go: the ordinary kind, or the one that may
 * use the headroom. The housekeeper sets them through the {@link Line}, and any thread reads them.
 */
public final class Limits {
  /** The lower of the disk's limit and the cap's. */
  volatile long limitLsn;

  volatile long capLsn;

  /** How much further than an ordinary append's the disk's limit is. */
  volatile long extraDiskBytes;

  Limits() {}

  /** Returns whether that changes them. */
  boolean set(long diskEndLsn, long capEndLsn) {
    long lsn = Math.min(diskEndLsn, capEndLsn);
    boolean changes = lsn != limitLsn || capEndLsn != capLsn;
    if (changes) {
      capLsn = capEndLsn;
      limitLsn = lsn;
    }
    return changes;
  }
}
