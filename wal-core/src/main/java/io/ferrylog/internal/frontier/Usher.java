package io.ferrylog.internal.frontier;

import io.ferrylog.internal.frontier.Line.Obstacle;
import io.ferrylog.internal.runtime.Clock;
import io.ferrylog.internal.runtime.LogContext;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Serves the {@link Line}, on the watcher's thread.
 *
 * <p>It calls as many from the front as there is room for, and each then reserves for itself. Until
 * it has, its bytes count as ahead of every newcomer. The usher does not reserve on their behalf,
 * since one who died or gave up just then would leave a hole in the log.
 */
final class Usher {
  /** Room is set aside for this many. If all of them fit, newcomers may take what is left. */
  private static final int MAX_SERVED = 1024;

  /** How often space is asked for again: nothing signals that another program has freed some. */
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** How often the line is looked at anyway: one who leaves it may die before it says so. */
  private static final long LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** How many who have left may stay in the list, behind one who has not. */
  private static final int MAX_GONE = 256;

  /** How long an append with no timeout waits for a descriptor, a rename or the like. */
  private static final long REFUSAL_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final LogContext context;
  private final Frontiers frontiers;
  private final Line line;
  private final WaitList tickets;

  // What the last look at the line has found.
  private int surveyed;
  private long surveyedEpochLsn;
  private long fittingBytes;
  private @Nullable Ticket firstAtCap;
  private @Nullable Ticket firstAtDisk;

  /** This initializes the enum. On a caller with a full stack, that would break it for good. */
  private Obstacle stoppedBy = Obstacle.NONE;

  Usher(LogContext context, Frontiers frontiers, Line line) {
    this.context = context;
    this.frontiers = frontiers;
    this.line = line;
    this.tickets = line.tickets();
  }

  /** Calls or turns away whom it can, and returns whether it has to look again soon. */
  boolean serve() {
    if (!context.health().isRunning()) {
      return false;
    }
    tickets.tidy();
    Ticket first = (Ticket) tickets.oldest();
    int busySlots = first == null ? 0 : frontiers.busySlots();
    long knownRefusals = line.refusals(); // before the limits, which the housekeeper sets first
    int gone = survey(first);
    // When slots are scarce, a thread that frees one would get it again before anybody who is
    // woken.
    boolean closed = stoppedBy == Obstacle.BUSY || busySlots > Slots.COUNT / 2;
    line.holdBack(fittingBytes, closed ? Line.CLOSED : Math.min(capGateLsn(), diskGateLsn()));
    if (stoppedBy == Obstacle.BUSY) {
      // An appender may have died before it woke the writer, which makes the room.
      frontiers.appended(frontiers.reservedLsn());
    }
    if (firstAtDisk != null) {
      askForSpace(firstAtDisk, knownRefusals);
    }
    boolean looksAgain = answerSurveyed(first, Slots.COUNT - busySlots, knownRefusals);
    if (gone > MAX_GONE) {
      tickets.dropGone();
    }
    return looksAgain || busySlots > Slots.COUNT / 2;
  }

  /** Returns how long the watcher may sleep, unless {@link #serve} has asked for a look soon. */
  long nanosUntilRetry() {
    if ((line.isEmpty() && !line.holdsBack()) || !context.health().isRunning()) {
      return Clock.FOREVER;
    }
    return firstAtDisk != null ? RETRY_NANOS : LOOK_NANOS;
  }

  /** Finds what is in each one's way, up to the first who waits for the log. Counts those gone. */
  private int survey(@Nullable Ticket first) {
    surveyed = 0;
    surveyedEpochLsn = frontiers.epochBaseLsn();
    fittingBytes = 0;
    firstAtCap = null;
    firstAtDisk = null;
    stoppedBy = Obstacle.NONE;
    int fitting = 0;
    int gone = 0;
    for (Ticket ticket = first; ticket != null && fitting < MAX_SERVED; ticket = next(ticket)) {
      Obstacle obstacle = obstacleTo(ticket);
      if (obstacle == Obstacle.BUSY) {
        stoppedBy = obstacle;
        break;
      }
      ticket.obstacle = obstacle;
      surveyed++;
      if (obstacle == null) {
        gone++;
      } else if (obstacle == Obstacle.NONE) {
        fitting++;
        fittingBytes += ticket.bytes;
      } else if (obstacle == Obstacle.CAP) {
        firstAtCap = firstAtCap == null ? ticket : firstAtCap;
      } else {
        firstAtDisk = firstAtDisk == null ? ticket : firstAtDisk;
      }
    }
    return gone;
  }

  private @Nullable Obstacle obstacleTo(Ticket ticket) {
    Obstacle answer = ticket.answer;
    if (ticket.gone || answer != null) {
      return !ticket.gone && answer == Obstacle.NONE ? answer : null;
    }
    Obstacle obstacle = line.obstacleTo(ticket.bytes, fittingBytes, ticket.limits);
    if (ticket.earlierCapLsn < frontiers.epochBaseLsn()) {
      ticket.earlierCapLsn = line.ordinary().capLsn;
    }
    if (ticket.earlierLimitLsn < frontiers.epochBaseLsn()) {
      ticket.earlierLimitLsn = line.ordinary().limitLsn;
    }
    if (ticket.limits != line.ordinary()) {
      return obstacle;
    }
    long endLsn = frontiers.reservedLsn() + fittingBytes + ticket.bytes;
    if (obstacle == Obstacle.CAP || endLsn > capGateLsn()) {
      return Obstacle.CAP;
    }
    return endLsn > diskGateLsn() ? Obstacle.DISK : obstacle;
  }

  private long capGateLsn() {
    return firstAtCap == null ? Long.MAX_VALUE : firstAtCap.earlierCapLsn;
  }

  private long diskGateLsn() {
    return firstAtDisk == null ? Long.MAX_VALUE : firstAtDisk.earlierLimitLsn;
  }

  private @Nullable Ticket next(Ticket ticket) {
    return (Ticket) tickets.after(ticket);
  }

  private void askForSpace(Ticket ticket, long knownRefusals) {
    if (knownRefusals <= ticket.earlierRefusals
        || context.clock().nanoTime() - line.refusalNanos() >= RETRY_NANOS) {
      line.demand(frontiers.reservedLsn() + fittingBytes + ticket.bytes, ticket.limits);
    }
  }

  /**
   * Returns whether to look again soon. Those who are called tell nobody when they have reserved.
   */
  private boolean answerSurveyed(@Nullable Ticket first, int freeSlots, long knownRefusals) {
    // One who is called may have reserved by now, and then counts twice. Limits from before a
    // truncateFrom keep everybody out. Neither is a ground to turn anybody away.
    boolean mayTurnAway = fittingBytes == 0 && surveyedEpochLsn == frontiers.epochBaseLsn();
    int slotsLeft = freeSlots;
    Ticket ticket = first;
    for (int i = 0; ticket != null && i < surveyed; i++, ticket = next(ticket)) {
      Obstacle obstacle = ticket.obstacle;
      if (obstacle == Obstacle.NONE) {
        if (slotsLeft-- > 0 && ticket.answer == null) {
          answer(ticket, obstacle);
        }
      } else if (obstacle != null && mayTurnAway && hasWaitedEnough(ticket, knownRefusals)) {
        answer(ticket, obstacle);
        if (ticket == firstAtCap || ticket == firstAtDisk) {
          return true; // Those behind it may fit now.
        }
      }
    }
    return fittingBytes > 0;
  }

  private boolean hasWaitedEnough(Ticket ticket, long knownRefusals) {
    if (ticket.timed || ticket.obstacle == Obstacle.CAP) {
      return !ticket.timed;
    }
    return firstAtDisk != null
        && knownRefusals > firstAtDisk.earlierRefusals
        && (line.isDiskFull()
            || context.clock().nanoTime() - ticket.sinceNanos >= REFUSAL_PATIENCE_NANOS);
  }

  private static void answer(Ticket ticket, Obstacle answer) {
    ticket.answer = answer;
    ticket.wake();
  }
}
