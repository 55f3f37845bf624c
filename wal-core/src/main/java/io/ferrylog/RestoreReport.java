package io.ferrylog;

import java.time.Duration;
import java.util.Optional;

/** What a {@link WalRestore} made. Immutable. */
public sealed interface RestoreReport permits Reports.Restored {
  /** {@return where the restored records start; equal to {@link #endLsn} if there are none} */
  long firstLsn();

  /** {@return where they end; nothing in an archive shows that its newest files are missing} */
  long endLsn();

  /** {@return the {@linkplain WalView#epochOf epoch} of the last of them} */
  long epoch();

  /** {@return what {@link WalView#startsAtFirstRecord} says of the new log} */
  boolean startsAtFirstRecord();

  /**
   * Says how exactly a restore to a point in time has met it: every record that was durable this
   * long before that point is kept.
   *
   * @return that time, or nothing if no point in time was asked for
   */
  Optional<Duration> granularity();
}
