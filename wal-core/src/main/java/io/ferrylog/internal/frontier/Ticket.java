package io.ferrylog.internal.frontier;

import io.ferrylog.internal.frontier.Line.Obstacle;
import org.jspecify.annotations.Nullable;

/** An append's place in the {@link Line}, with the state of the log when it came. */
final class Ticket extends Waiter {
  final int bytes;
  final Limits limits;
  final boolean timed;
  final long sinceNanos;
  final long earlierRefusals;

  /**
   * How far ordinary appends could go when it came. While it waits, later ones may go no further.
   * The usher renews both in a new epoch.
   */
  long earlierLimitLsn;

  long earlierCapLsn;

  /** Null while it waits; {@code NONE} when it is called; or why it is turned away. */
  volatile @Nullable Obstacle answer;

  /** What the usher's last look found in its way, or null if it waits no longer. */
  @Nullable Obstacle obstacle;

  Ticket(int bytes, Limits limits, boolean timed, long nowNanos, long refusals, Limits ordinary) {
    super(0);
    this.bytes = bytes;
    this.limits = limits;
    this.timed = timed;
    this.sinceNanos = nowNanos;
    this.earlierRefusals = refusals;
    this.earlierLimitLsn = ordinary.limitLsn;
    this.earlierCapLsn = ordinary.capLsn;
  }
}
