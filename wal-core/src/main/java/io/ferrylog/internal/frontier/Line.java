package io.ferrylog.internal.frontier;

import io.ferrylog.error.WalException;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.runtime.Clock;
import io.ferrylog.internal.runtime.Events;
import io.ferrylog.internal.runtime.Health;
import io.ferrylog.internal.runtime.LogContext;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Appends that have found no room in the ring, on the disk or under the cap. They get it in the
 * order in which they came.
 *
 * <p>The {@link Usher} decides who may try, and how far newcomers may go meanwhile.
 *
 * <p>While one waits for the disk or the cap, later appends may use up the space that was already
 * there when it came, and get none of what is added. So a large record cannot starve, and does not
 * keep out the small one that is needed to free space. An append that may use the headroom is there
 * to free space, and so passes all who wait for the disk or the cap.
 */
public final class Line {
  /** What keeps a record out. */
  enum Obstacle {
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

  /** The gate while the line waits for the ring or for slots. */
  static final long CLOSED = 0;

  private final LogContext context;
  private final Frontiers frontiers;
  private final WaitList tickets;
  private final Object departuresLock = new Object();
  private volatile long departures;

  private volatile long bytesAhead;
  private volatile long gateLsn = Long.MAX_VALUE;
  private final long headroomBytes;
  private final Limits ordinary = new Limits();
  private final Limits withHeadroom;

  private final AtomicLong demandLsn = new AtomicLong();
  private volatile long refusals;
  private volatile long refusalNanos;
  private volatile @Nullable Throwable diskRefusal;

  /** The room that was left at the cap's last refusal, and at the disk's. An epoch keeps room. */
  private volatile long cappedRoomBytes = Long.MIN_VALUE;

  private volatile long refusedRoomBytes = Long.MIN_VALUE;

  Line(LogContext context, Frontiers frontiers, long headroomBytes) {
    this.headroomBytes = headroomBytes;
    this.withHeadroom = headroomBytes == 0 ? ordinary : new Limits();
    this.context = context;
    this.frontiers = frontiers;
    this.tickets = new WaitList(context);
  }

  long bytesAhead() {
    return bytesAhead;
  }

  /** Returns the gate: how far newcomers may go while somebody in the line has no room. */
  long gateLsn() {
    return gateLsn;
  }

  public Limits ordinary() {
    return ordinary;
  }

  /** Returns the ordinary limits, too, in a log that keeps no headroom. */
  public Limits withHeadroom() {
    return withHeadroom;
  }

  /** Returns whether nobody is in the line. */
  public boolean isEmpty() {
    return departures == tickets.arrivals();
  }

  /**
   * Returns whether the cap or the disk has kept an append out, and no room has been made or used
   * since.
   */
  public boolean isFull() {
    long lsn = frontiers.reservedLsn();
    return cappedRoomBytes == ordinary.capLsn - lsn || refusedRoomBytes == ordinary.limitLsn - lsn;
  }

  // Appends whose first try has failed.

  /** Tries once more, and asks for disk space if that is lacking. It never waits. */
  private @Nullable Slot reserveNow(int bytes, Limits limits) throws WalException {
    context.health().checkRunning();
    if (!isEmpty() && (limits == ordinary || gateLsn == CLOSED)) {
      return null;
    }
    if (obstacleTo(bytes, 0, limits) == Obstacle.DISK) {
      demand(frontiers.reservedLsn() + bytes, limits);
    }
    return frontiers.tryReserve(bytes, false, limits);
  }

  /** Waits for what the log mends by itself, and throws for what the application must mend. */
  public Slot reserve(int bytes, Limits limits) throws WalException, NoRoomException {
    Slot slot = reserveNow(bytes, limits);
    if (slot != null) {
      return slot;
    }
    if (obstacleTo(bytes, 0, limits) == Obstacle.CAP) {
      throw new NoRoomException(null);
    }
    Ticket ticket = newTicket(bytes, limits, false);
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
  public @Nullable Slot reserve(int bytes, Limits limits, long timeoutNanos)
      throws WalException, InterruptedException {
    Slot slot = reserveNow(bytes, limits);
    if (slot != null || timeoutNanos <= 0) {
      return slot;
    }
    return reserveInTurn(newTicket(bytes, limits, true), timeoutNanos);
  }

  private Ticket newTicket(int bytes, Limits limits, boolean timed) {
    return new Ticket(bytes, limits, timed, context.clock().nanoTime(), refusals, ordinary);
  }

  /** No call may follow the reservation, since an error in it would lose the slot. */
  private @Nullable Slot reserveInTurn(Ticket ticket, long timeoutNanos)
      throws WalException, InterruptedException {
    Slot slot = null;
    tickets.join(ticket);
    try {
      while (slot == null && awaitCall(ticket, timeoutNanos)) {
        slot = frontiers.tryReserve(ticket.bytes, false, ticket.limits);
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

  Obstacle obstacleTo(int bytes, long ahead, Limits limits) {
    long lsn = frontiers.reservedLsn();
    // During a truncateFrom, the LSN and the limits can be of different epochs. So the log must be
    // running in the LSN's epoch both before and after the limits are read.
    boolean wasPaused = frontiers.isPaused();
    long endLsn = lsn + ahead + bytes;
    boolean capped = endLsn > limits.capLsn;
    boolean limited = endLsn > limits.limitLsn;
    if (wasPaused || frontiers.isPaused() || frontiers.epochBaseLsn() > lsn) {
      return Obstacle.BUSY;
    }
    if (capped) {
      cappedRoomBytes = ordinary.capLsn - lsn;
      return Obstacle.CAP;
    }
    if (limited) {
      return Obstacle.DISK;
    }
    return frontiers.hasRingRoom(lsn, bytes, ahead) ? Obstacle.NONE : Obstacle.BUSY;
  }

  /** Asks for disk space, in the terms of the ordinary limit. */
  void demand(long endLsn, Limits limits) {
    demandLsn.accumulateAndGet(Math.max(1, endLsn - limits.extraDiskBytes), Math::max);
    context.housekeeper().wake();
  }

  // The usher.

  WaitList tickets() {
    return tickets;
  }

  /** Sets what newcomers must leave to those who are called, and how far they may go. */
  void holdBack(long bytesOfTheCalled, long newGateLsn) {
    bytesAhead = bytesOfTheCalled;
    gateLsn = newGateLsn;
    frontiers.updateAdmitLsn();
  }

  boolean holdsBack() {
    return bytesAhead > 0 || gateLsn != Long.MAX_VALUE;
  }

  /** Returns how often space has been refused. */
  long refusals() {
    return refusals;
  }

  /** Returns when space was last refused. */
  long refusalNanos() {
    return refusalNanos;
  }

  /** Returns whether the last refusal was a full disk's, which does not pass by itself. */
  boolean isDiskFull() {
    return diskRefusal instanceof DiskFullException;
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

  /**
   * Sets how far the disk and the cap let ordinary appends go. For the housekeeper.
   *
   * @param extraDiskBytes how much further the disk lets those go that use the headroom
   */
  public void setLimits(long diskEndLsn, long extraDiskBytes, long capEndLsn) {
    withHeadroom.extraDiskBytes = extraDiskBytes;
    // This first: whoever passes the ordinary limits must never be refused by these.
    boolean changed = withHeadroom.set(diskEndLsn + extraDiskBytes, capEndLsn + headroomBytes);
    if (ordinary.set(diskEndLsn, capEndLsn) || changed) {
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
    refusedRoomBytes = ordinary.limitLsn - frontiers.reservedLsn();
    refusalNanos = context.clock().nanoTime();
    refusals = refusals + 1;
    roomChanged();
  }
}
