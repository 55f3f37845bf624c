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
  /** The watcher looks at this many. If all of them fit, newcomers may take what is left. */
  private static final int MAX_SERVED = 1024;

  /** How often space is asked for again: nothing signals that another program has freed some. */
  static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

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
    final long earlierLimitLsn = limitLsn;

    /** Null while it waits; {@code NONE} when it is called; or why it is refused. */
    volatile @Nullable Obstacle answer;

    /** Whether the watcher's last look found room for it. */
    boolean fits;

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
  private volatile @Nullable Throwable refusal;

  // What the watcher's last look at the line has found.
  private int surveyed;
  private long fittingBytes;
  private boolean isBusy;

  /** The first whom the disk or the cap keeps out. */
  private @Nullable Ticket kept;

  /** Set here, so that the enum is initialized before a caller with no stack left can try to. */
  private Obstacle keptBy = Obstacle.NONE;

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
      throw new NoRoomException(ticket.answer == Obstacle.CAP ? null : refusal);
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
    // Asked last: if the log is still in this epoch and running, the limits were this epoch's.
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

  /** Calls or refuses whom it can, and returns whether it has to look again soon. */
  boolean serve() {
    if (!context.health().isRunning()) {
      return false;
    }
    tickets.tidy();
    Ticket first = (Ticket) tickets.oldest();
    if (first == null) {
      bytesAhead = 0;
      gateLsn = Long.MAX_VALUE;
      kept = null;
      return false;
    }
    int busySlots = frontiers.busySlots();
    long knownRefusals = refusals; // before the limits, which the housekeeper sets first
    survey(first);
    bytesAhead = fittingBytes;
    // With few slots left, a thread that has just freed one would take it again for ever.
    boolean closed = isBusy || busySlots > Slots.COUNT / 2;
    gateLsn = closed ? 0 : kept == null ? Long.MAX_VALUE : kept.earlierLimitLsn;
    call(first, Slots.COUNT - busySlots);
    if (isBusy) {
      frontiers.appended(frontiers.reservedLsn()); // for an appender that died before it could
    }
    boolean refusedFirst = kept != null && pressOrRefuse(kept, knownRefusals);
    return refusedFirst || fittingBytes > 0; // The called tell nobody when they have reserved.
  }

  /** Finds who fits, up to the first who waits for the log itself. */
  private void survey(Ticket first) {
    fittingBytes = 0;
    kept = null;
    isBusy = false;
    surveyed = 0;
    for (Ticket ticket = first; ticket != null && surveyed < MAX_SERVED; ticket = next(ticket)) {
      Obstacle answer = ticket.answer;
      ticket.fits = !ticket.gone && answer == Obstacle.NONE;
      if (!ticket.gone && answer == null && !wouldOvertake(ticket)) {
        Obstacle found = obstacleTo(ticket.bytes, fittingBytes);
        if (found == Obstacle.BUSY) {
          isBusy = true;
          return;
        }
        ticket.fits = found == Obstacle.NONE;
        if (!ticket.fits && kept == null) {
          kept = ticket;
          keptBy = found;
        }
      }
      fittingBytes += ticket.fits ? ticket.bytes : 0;
      surveyed++;
    }
  }

  private boolean wouldOvertake(Ticket ticket) {
    return kept != null
        && frontiers.reservedLsn() + fittingBytes + ticket.bytes > kept.earlierLimitLsn;
  }

  private @Nullable Ticket next(Ticket ticket) {
    return (Ticket) tickets.after(ticket);
  }

  private void call(Ticket first, int freeSlots) {
    int left = freeSlots;
    Ticket ticket = first;
    for (int i = 0; ticket != null && i < surveyed && left > 0; i++, ticket = next(ticket)) {
      if (ticket.fits && !ticket.gone) {
        left--;
        if (ticket.answer == null) {
          answer(ticket, Obstacle.NONE);
        }
      }
    }
  }

  /**
   * Asks for space for the one who is kept out, or refuses. Returns whether it refused that one.
   */
  private boolean pressOrRefuse(Ticket first, long knownRefusals) {
    long nowNanos = context.clock().nanoTime();
    boolean isSpaceComing = keptBy == Obstacle.DISK && knownRefusals <= first.earlierRefusals;
    if (isSpaceComing || (keptBy == Obstacle.DISK && nowNanos - refusalNanos >= RETRY_NANOS)) {
      demand(frontiers.reservedLsn() + fittingBytes + first.bytes);
    }
    // One who is called may have reserved by now, and then counts twice: no ground for a refusal.
    if (isSpaceComing || isBusy || fittingBytes > 0) {
      return false;
    }
    boolean mayPass = keptBy == Obstacle.DISK && !(refusal instanceof DiskFullException);
    // Those behind an append with a timeout cannot get in before it, and may not wait as long.
    for (Ticket ticket = first; ticket != null; ticket = next(ticket)) {
      boolean patient = mayPass && nowNanos - ticket.sinceNanos < REFUSAL_PATIENCE_NANOS;
      if (!ticket.timed && !patient && ticket.answer == null) {
        answer(ticket, keptBy);
        if (ticket == first) {
          return true;
        }
      }
    }
    return false;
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

  /** Called after a store that may have made room. */
  void roomChanged() {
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
    refusal = cause;
    refusalNanos = context.clock().nanoTime();
    refusals = refusals + 1;
    roomChanged();
  }
}
