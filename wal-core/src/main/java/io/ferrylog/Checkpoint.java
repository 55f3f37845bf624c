package io.ferrylog;

import java.nio.ByteBuffer;

/** What {@link Wal#checkpoint} stored last. Immutable. */
public sealed interface Checkpoint permits Reports.StoredCheckpoint {
  /** {@return where replay starts, to be given to a reader} */
  long redoLsn();

  /** {@return a new read-only view of the application's bytes} */
  ByteBuffer data();
}
