package io.ferrylog.testkit;

import io.ferrylog.internal.simulation.MemoryDisk;
import org.jspecify.annotations.Nullable;

/** The disk as one process sees it, from a start to a crash. */
final class Boot {
  private final MemoryDisk disk;
  private final History history = new History();
  private final Plans plans;
  private final RangeLocks locks = new RangeLocks();
  private volatile @Nullable Crash crash;

  /** The boot that has followed this one. */
  volatile @Nullable Boot next;

  Boot(MemoryDisk disk) {
    this.disk = disk;
    this.plans = disk.intercept(new Plans(history, disk::isHalted));
  }

  MemoryDisk disk() {
    return disk;
  }

  History history() {
    return history;
  }

  Plans plans() {
    return plans;
  }

  RangeLocks locks() {
    return locks;
  }

  /** Returns how it has ended, or null. */
  @Nullable Crash crash() {
    return crash;
  }

  /**
   * Takes the disk down, without waiting. Of several crashes, a power cut is the one that counts.
   */
  synchronized void crash(Crash how) {
    disk.haltWithTenants();
    if (crash != Crash.POWER_CUT) {
      crash = how;
    }
  }

  void limitSpace(long bytes) {
    disk.limitSpace(bytes);
    history.note(
        bytes == Long.MAX_VALUE ? "Space is unlimited" : "Space is limited to " + bytes + " bytes");
  }
}
