package io.ferrylog.internal.frontier;

import io.ferrylog.error.WalException;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.runtime.Clock;
import io.ferrylog.internal.runtime.Events;
import io.ferrylog.internal.runtime.Health;
import io.ferrylog.internal.runtime.LogContext;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Appends that have found no room in the ring, on the disk or under the cap. They get it in the
 * order in which they came.
 *
 * <p>The watcher calls as many from the front as there is room for, and each then reserves for
 * itself. Until it has, its bytes count as {@linkplain #bytesAhead ahead} of every newcomer. The
 * watcher does not reserve on their behalf, since one who died or gave up just then would leave a
 * hole in the log.
 *
 * <p>While one waits for the disk or the cap, later appends may use up the space that was already
 * there when it came, and get none of what is added. So a large record cannot starve, and does not
 * keep out the small one that is needed to free space.
 */
public final class Line {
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

  /** What keeps a record out. */
  public enum Obstacle {
    NONE,
    /**
     * The ring or the slots are full, or a new epoch is being started. The log mends this itself.
     */
    BUSY,
    CAP,
    DISK
  }

  /** Ends an append that has no timeout, and is kept out by the cap or the disk. */
  public static final class NoRoomException extends Exception {
    private static final long serialVersionUID = 1L;

    /** The cause is the disk's refusal, or null at the cap. */
    NoRoomException(@Nullable Throwable cause) {
      super(null, cause, false, false);
    }
  }

  private final class Ticket extends Waiter {
    final int bytes;
    final boolean timed;
    final long sinceNanos = context.clock().nanoTime();
    final long earlierRefusals = refusals;

    /** The limits when it came, or when the present epoch began. */
    long earlierLimitLsn = limitLsn;

    long earlierCapLsn = capLsn;

    /** Null while it waits; {@code NONE} when it is called; or why it is refused. */
    volatile @Nullable Obstacle answer;

    /** What the watcher's last look found in its way, or null if it waits no longer. */
    @Nullable Obstacle obstacle;

    Ticket(int bytes, boolean timed) {
      super(0);
      this.bytes = bytes;
      this.timed = timed;
    }
  }

  private final LogContext context;
  private final Frontiers frontiers;
  private final WaitList tickets;
  private final Object departuresLock = new Object();
  private volatile long departures;

  private volatile long bytesAhead;
  private volatile long gateLsn = Long.MAX_VALUE;
  private volatile long limitLsn;
  private volatile long capLsn;

  private final AtomicLong demandLsn = new AtomicLong();
  private volatile long refusals;
  private volatile long refusalNanos;
  private volatile @Nullable Throwable diskRefusal;

  // What the watcher's last look at the line has found.
  private int surveyed;
  private long surveyedEpochLsn;
  private long fittingBytes;
  private @Nullable Ticket firstAtCap;
  private @Nullable Ticket firstAtDisk;

  /** Set here, so that the enum is initialized before a caller with no stack left can try to. */
  private Obstacle stoppedBy = Obstacle.NONE;

  Line(LogContext context, Frontiers frontiers) {
    this.context = context;
    this.frontiers = frontiers;
    this.tickets = new WaitList(context);
  }

  long bytesAhead() {
    return bytesAhead;
  }

  /** Returns how far newcomers may go, given those who have no room. */
  long gateLsn() {
    return gateLsn;
  }

  /** Returns how far the disk and the cap let appends go. */
  long limitLsn() {
    return limitLsn;
  }

  /** Returns whether nobody is in the line. */
  public boolean isEmpty() {
    return departures == tickets.arrivals();
  }

  // Appends whose first try has failed.

  /** Tries once more, and asks for disk space if that is lacking. It never waits. */
  public @Nullable Slot reserveNow(int bytes) throws WalException {
    context.health().checkRunning();
    if (!isEmpty()) {
      return null;
    }
    if (obstacleTo(bytes, 0) == Obstacle.DISK) {
      demand(frontiers.reservedLsn() + bytes);
    }
    return frontiers.tryReserve(bytes, false, false);
  }

  /** Waits for what the log mends by itself, and throws for what the application must mend. */
  public Slot reserve(int bytes) throws WalException, NoRoomException {
    Slot slot = reserveNow(bytes);
    if (slot != null) {
      return slot;
    }
    if (obstacleTo(bytes, 0) == Obstacle.CAP) {
      throw new NoRoomException(null);
    }
    Ticket ticket = new Ticket(bytes, false);
    try {
      slot = reserveInTurn(ticket, Clock.FOREVER);
    } catch (InterruptedException e) {
      throw new AssertionError("Only a timed wait ends on an interrupt", e);
    }
    if (slot == null) {
      throw new NoRoomException(ticket.answer == Obstacle.CAP ? null : diskRefusal);
    }
    return slot;
  }

  /** Returns null if there was no room in time. */
  public @Nullable Slot reserve(int bytes, long timeoutNanos)
      throws WalException, InterruptedException {
    Slot slot = reserveNow(bytes);
    if (slot != null || timeoutNanos <= 0) {
      return slot;
    }
    return reserveInTurn(new Ticket(bytes, true), timeoutNanos);
  }

  /** No call may follow the reservation, since an error in it would lose the slot. */
  private @Nullable Slot reserveInTurn(Ticket ticket, long timeoutNanos)
      throws WalException, InterruptedException {
    Slot slot = null;
    tickets.join(ticket);
    try {
      while (slot == null && awaitCall(ticket, timeoutNanos)) {
        slot = frontiers.tryReserve(ticket.bytes, false, false);
        if (slot == null) {
          ticket.answer = null; // An append that overshot took the room. This one keeps its place.
        }
      }
      return slot;
    } finally {
      ticket.gone = true;
      ticket.thread = null;
      synchronized (departuresLock) {
        departures = departures + 1;
      }
      if (slot == null) {
        tickets.requestTidying();
      }
    }
  }

  /** Returns false if the ticket is refused or its time is up. */
  private boolean awaitCall(Ticket ticket, long timeoutNanos)
      throws WalException, InterruptedException {
    Health health = context.health();
    long lsn = frontiers.reservedLsn();
    Events.Span stall = frontiers.hasRingRoom(lsn, ticket.bytes, 0) ? null : frontiers.beginStall();
    BooleanSupplier isOver = () -> ticket.answer != null || !health.isRunning();
    context.watcher().wake();
    if (ticket.timed) {
      tickets.parkUntil(isOver, context.clock().nanosLeft(ticket.sinceNanos, timeoutNanos));
    } else {
      tickets.parkUntil(isOver);
    }
    if (stall != null) {
      frontiers.endStall(stall, lsn, lsn + ticket.bytes);
    }
    health.checkRunning();
    return ticket.answer == Obstacle.NONE;
  }

  private Obstacle obstacleTo(int bytes, long ahead) {
    long lsn = frontiers.reservedLsn();
    long endLsn = lsn + ahead + bytes;
    boolean capped = endLsn > capLsn;
    boolean limited = endLsn > limitLsn;
    // A cut may have come between the reads above, and mixed the values of two epochs.
    if (frontiers.isPaused() || frontiers.epochBaseLsn() > lsn) {
      return Obstacle.BUSY;
    }
    if (capped || limited) {
      return capped ? Obstacle.CAP : Obstacle.DISK;
    }
    return frontiers.hasRingRoom(lsn, bytes, ahead) ? Obstacle.NONE : Obstacle.BUSY;
  }

  private void demand(long endLsn) {
    demandLsn.accumulateAndGet(endLsn, Math::max);
    context.housekeeper().wake();
  }

  // The watcher.

  /** Calls or turns away whom it can, and returns whether it has to look again soon. */
  boolean serve() {
    if (!context.health().isRunning()) {
      return false;
    }
    tickets.tidy();
    Ticket first = (Ticket) tickets.oldest();
    int busySlots = first == null ? 0 : frontiers.busySlots();
    long knownRefusals = refusals; // before the limits, which the housekeeper sets first
    int gone = survey(first);
    bytesAhead = fittingBytes;
    // When slots are scarce, a thread that frees one would get it again before anybody who is
    // woken.
    boolean closed = stoppedBy == Obstacle.BUSY || busySlots > Slots.COUNT / 2;
    gateLsn = closed ? 0 : Math.min(capGateLsn(), diskGateLsn());
    frontiers.updateAdmitLsn();
    if (stoppedBy == Obstacle.BUSY) {
      frontiers.appended(frontiers.reservedLsn()); // for an appender that died before it could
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
    if (isEmpty() || !context.health().isRunning()) {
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
    Obstacle obstacle = obstacleTo(ticket.bytes, fittingBytes);
    if (ticket.earlierCapLsn < frontiers.epochBaseLsn()) {
      ticket.earlierCapLsn = capLsn;
    }
    if (ticket.earlierLimitLsn < frontiers.epochBaseLsn()) {
      ticket.earlierLimitLsn = limitLsn;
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
        || context.clock().nanoTime() - refusalNanos >= RETRY_NANOS) {
      demand(frontiers.reservedLsn() + fittingBytes + ticket.bytes);
    }
  }

  /**
   * Returns whether to look again soon. Those who are called tell nobody when they have reserved.
   */
  private boolean answerSurveyed(@Nullable Ticket first, int freeSlots, long knownRefusals) {
    // One who is called may have reserved by now, and then counts twice; and gates from before a
    // cut keep everybody out. Neither is a ground to turn anybody away.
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
        && (diskRefusal instanceof DiskFullException
            || context.clock().nanoTime() - ticket.sinceNanos >= REFUSAL_PATIENCE_NANOS);
  }

  private static void answer(Ticket ticket, Obstacle answer) {
    ticket.answer = answer;
    ticket.wake();
  }

  void wakeAll() {
    tickets.wakeAll();
  }

  /** Returns how many have left the line. */
  long departures() {
    return departures;
  }

  // The threads that make room.

  /** Called after a store that may have changed the room. */
  void roomChanged() {
    frontiers.updateAdmitLsn();
    if (!isEmpty()) {
      context.watcher().wake();
    }
  }

  /** Sets how far the disk and the cap let appends go. For the housekeeper. */
  public void setLimits(long diskEndLsn, long capEndLsn) {
    long lsn = Math.min(diskEndLsn, capEndLsn);
    if (lsn != limitLsn || capEndLsn != capLsn) {
      capLsn = capEndLsn;
      limitLsn = lsn;
      roomChanged();
    }
  }

  public boolean hasDemand() {
    return demandLsn.get() > 0;
  }

  /** Returns the end of the disk space that has been asked for since the last call, or 0. */
  public long takeDemand() {
    return demandLsn.getAndSet(0);
  }

  /** Says that no more space could be made. For the housekeeper, after {@link #setLimits}. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
  public void refuseSpace(Throwable cause) {
    diskRefusal = cause;
    refusalNanos = context.clock().nanoTime();
    refusals = refusals + 1;
    roomChanged();
  }
}
