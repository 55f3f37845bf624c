package io.ferrylog.internal.frontier;

import io.ferrylog.internal.frontier.Line.Obstacle;
import org.jspecify.annotations.Nullable;

/** An append's place in the {@link Line}, with the state of the log when it came. */
final class Ticket extends Waiter {
  final int bytes;
  final boolean timed;
  final long sinceNanos;
  final long earlierRefusals;

  /**
   * How far appends could go when it came. While it waits, later ones may go no further. The usher
   * renews both in a new epoch.
   */
  long earlierLimitLsn;

  long earlierCapLsn;

  /** Null while it waits; {@code NONE} when it is called; or why it is turned away. */
  volatile @Nullable Obstacle answer;

  /** What the usher's last look found in its way, or null if it waits no longer. */
  @Nullable Obstacle obstacle;

  Ticket(int bytes, boolean timed, long nowNanos, long refusals, long limitLsn, long capLsn) {
    super(0);
    this.bytes = bytes;
    this.timed = timed;
    this.sinceNanos = nowNanos;
    this.earlierRefusals = refusals;
    this.earlierLimitLsn = limitLsn;
    this.earlierCapLsn = capLsn;
  }
}
