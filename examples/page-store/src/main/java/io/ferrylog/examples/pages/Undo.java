package io.ferrylog.examples.pages;

import io.ferrylog.Wal;

/** What the engine needs to take one transaction back. Guarded by the engine's lock. */
final class Undo {
  final long transaction;

  /** Where its records start. No checkpoint may pass that while it is open. */
  long firstLsn = Long.MAX_VALUE;

  /** Its newest update that has not been undone. */
  long nextLsn = Wal.NO_LSN;

  /** What it has booked of the headroom. */
  long bookedBytes;

  Undo(long transaction) {
    this.transaction = transaction;
  }
}
