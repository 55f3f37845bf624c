package io.ferrylog.internal.store;

import io.ferrylog.internal.runtime.Counters;

/**
 * Tells a bulk load from commits by the bytes that a force covers. For the housekeeper; it reads no
 * clock.
 */
final class LoadGauge {
  private static final int FORCES_OF_A_SAMPLE = 4;

  private final Counters counters;
  private final long bulkForceBytes;
  private long seenBytes;
  private long seenForces;
  private boolean isBulk;

  LoadGauge(Counters counters, long bulkForceBytes) {
    this.counters = counters;
    this.bulkForceBytes = bulkForceBytes;
  }

  /** Judges what has been written since the last verdict, once that is enough to tell. */
  boolean isBulkLoad() {
    long bytes = counters.bytesWritten() - seenBytes;
    if (bytes >= FORCES_OF_A_SAMPLE * bulkForceBytes) {
      long forces = counters.forces() - seenForces;
      isBulk = bytes >= forces * bulkForceBytes;
      seenBytes += bytes;
      seenForces += forces;
    }
    return isBulk;
  }
}
