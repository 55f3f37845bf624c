package io.ferrylog.internal.buffer;

import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.support.Alarm;
import io.ferrylog.internal.support.Backoff;
import io.ferrylog.internal.support.LogContext;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the space of the ring during one epoch, and knows how much of it is filled.
 *
 * <pre>
 *   written  &lt;=  published  &lt;=  reserved
 *   in files     all copied     handed out
 * </pre>
 *
 * <p><b>Reserving.</b> An appender claims a slot by putting {@code reserved} in it, as a floor for
 * the LSN that it is about to get. It then adds its size to {@code reserved}, raises the floor to
 * its LSN, copies, and clears the slot. Frames do not point to their predecessors, so the one
 * atomic add is all that appenders share.
 *
 * <p><b>Publishing.</b> Nobody announces an append. Whoever wants to know reads {@code reserved}
 * and then the slots: an append below that value claimed its slot earlier, so it is either seen
 * there or finished. The least of these values is a record boundary below which all is copied. The
 * ring's bytes cannot tell this, since they may be a lap old.
 *
 * <p><b>Reuse.</b> A byte of the ring is free once the LSN a lap before it is below {@code
 * written}, rounded down to a block: the last partial block is written again with what follows it.
 *
 * <p><b>The limit</b> keeps reservations within the disk space that is ready. It is checked before
 * the add, so each slot can overshoot it by one small record, and whoever sets it leaves {@link
 * #overshootBytes} to spare. Larger records reserve by compare-and-set, and never overshoot.
 */
public final class LogBuffer {
  private static final int SLOTS = slotCount(Runtime.getRuntime().availableProcessors());

  /** Threads with neighbouring ids get slots whose objects share no cache line. */
  private static final int SLOT_SPREAD = 5;

  private static final long FREE = 0;
  private static final long SEALED = Long.MIN_VALUE;
  private static final long REFUSED = -1;
  private static final int RESERVED = 0;
  private static final int PUBLISHED = 1;

  /** Rings when there is a large piece for the writer. */
  public final Alarm writerAlarm = new Alarm();

  /** Rings when the log leaves hibernation, or enough has piled up for a force. */
  public final Alarm flusherAlarm = new Alarm();

  /** Rings for readers that follow published records. */
  public final Alarm readerAlarm = new Alarm();

  /** How many encoders run in a slot other than the one that their thread tries first. */
  final AtomicInteger displacedEncoders = new AtomicInteger();

  final AtomicInteger roomWaiters = new AtomicInteger();

  private final LogContext context;
  private final Ring ring;
  private final long salt;
  private final int overshootBytes;
  private final int maxAtomicAddBytes;
  private final PaddedLongs frontiers = new PaddedLongs(2);
  private final PaddedLongs floors = new PaddedLongs(SLOTS);
  private final Reservation[] slots = new Reservation[SLOTS];

  private volatile long limitLsn;
  private volatile long writtenLsn;
  private volatile long streamedLsn;
  private volatile long sealedAtLsn;

  /** Starts an epoch in the ring. Nothing is admitted until {@link #setLimit} is called. */
  public LogBuffer(LogContext context, Ring ring, SegmentHeader head, int overshootBytes) {
    this.context = context;
    this.ring = ring;
    this.salt = head.salt();
    this.overshootBytes = overshootBytes;
    this.maxAtomicAddBytes = overshootBytes / SLOTS;
    this.writtenLsn = head.baseLsn();
    frontiers.setRelease(RESERVED, head.baseLsn());
    frontiers.setRelease(PUBLISHED, head.baseLsn());
    ring.reset(head.logId(), salt, head.baseLsn());
    for (int i = 0; i < SLOTS; i++) {
      slots[i] = new Reservation(context, this, i);
    }
  }

  private static int slotCount(int processors) {
    return Math.max(64, Math.min(256, Integer.highestOneBit(4 * processors)));
  }

  static int homeSlot(Thread thread) {
    return (int) thread.getId() * SLOT_SPREAD & (SLOTS - 1);
  }

  /**
   * Reserves space, which the caller must fill and {@link Reservation#publish publish}, or else
   * {@link Reservation#abandonedFor abandon}.
   *
   * @param mayWait whether the caller can wait for a slot, and later for room in the ring
   * @return null if the buffer is sealed, the limit is in the way, or the caller would have to wait
   */
  public @Nullable Reservation tryReserve(int bytes, boolean mayWait) {
    Thread thread = Thread.currentThread();
    int index = homeSlot(thread);
    checkNotEncoding(thread, index);
    if (!claim(index)) {
      index = claimAnother(index, mayWait);
      if (index < 0) {
        return null;
      }
    }
    try {
      return reserveIn(index, thread, bytes, mayWait);
    } catch (Throwable e) {
      slots[index].abandonedFor = e;
      throw e;
    }
  }

  private @Nullable Reservation reserveIn(int index, Thread thread, int bytes, boolean mayWait) {
    long lsn = mayWait && bytes <= maxAtomicAddBytes ? add(bytes) : addExactly(bytes, mayWait);
    if (lsn < 0) {
      release(index);
      return null;
    }
    // Raised before any wait: a floor left lower could hold back the very write that makes room.
    floors.setRelease(index, lsn);
    return slots[index].begin(thread, lsn, bytes);
  }

  private boolean claim(int index) {
    return floors.compareAndSet(index, FREE, reservedLsn());
  }

  private int claimAnother(int home, boolean mayWait) {
    for (int attempt = 0; ; attempt = Backoff.pause(attempt)) {
      for (int step = 1; step <= SLOTS; step++) {
        int index = (home + step) & (SLOTS - 1);
        if (floors.getVolatile(index) == FREE && claim(index)) {
          return index;
        }
      }
      if (!mayWait || isSealed()) {
        return -1;
      }
    }
  }

  /** The result is negative once the buffer is sealed, so the add itself refuses. */
  private long add(int bytes) {
    // Read while holding the slot, or any number of threads could overshoot with one stale value.
    boolean admitted = frontiers.getVolatile(RESERVED) + bytes <= limitLsn;
    return admitted ? frontiers.getAndAdd(RESERVED, bytes) : REFUSED;
  }

  private long addExactly(int bytes, boolean mayWait) {
    while (true) {
      long lsn = frontiers.getVolatile(RESERVED);
      long endLsn = lsn + bytes;
      if (lsn < 0 || endLsn > limitLsn || (!mayWait && endLsn > roomEndLsn())) {
        return REFUSED;
      }
      if (frontiers.compareAndSet(RESERVED, lsn, endLsn)) {
        return lsn;
      }
    }
  }

  /** A release store: whoever sees the slot free also sees the bytes that were copied. */
  void release(int index) {
    floors.setRelease(index, FREE);
  }

  /** Comes after the atomic add, which is the fence that {@link Alarm} asks for. */
  void checkAlarms(long endLsn) {
    writerAlarm.check(endLsn);
    flusherAlarm.check(endLsn);
    readerAlarm.check(endLsn);
  }

  /** Refuses a call from inside an encoder, which could end up waiting for its own record. */
  public void checkNotEncoding() {
    Thread thread = Thread.currentThread();
    checkNotEncoding(thread, homeSlot(thread));
  }

  private void checkNotEncoding(Thread thread, int home) {
    if (slots[home].isEncodingOn(thread) || (displacedEncoders.get() > 0 && isEncoding(thread))) {
      throw new IllegalStateException("A RecordEncoder may not call the log that it encodes for");
    }
  }

  private boolean isEncoding(Thread thread) {
    for (Reservation slot : slots) {
      if (slot.isEncodingOn(thread)) {
        return true;
      }
    }
    return false;
  }

  public Ring ring() {
    return ring;
  }

  long salt() {
    return salt;
  }

  /** Returns how far reservations can pass the limit. */
  public int overshootBytes() {
    return overshootBytes;
  }

  /** Lets reservations reach this LSN. Any thread may call it. */
  public void setLimit(long lsn) {
    limitLsn = lsn;
  }

  public long reservedLsn() {
    long value = frontiers.getVolatile(RESERVED);
    return value >= 0 ? value : sealedAtLsn;
  }

  /** Finds the end of the finished appends, which is the end of a record or batch. */
  public long publishedLsn() {
    // Were the slots read first, an append could claim one and reserve between the two reads.
    long lsn = reservedLsn();
    long known = frontiers.getVolatile(PUBLISHED);
    if (known >= lsn) {
      return known;
    }
    for (int i = 0; i < SLOTS; i++) {
      long floor = floors.getVolatile(i);
      if (floor != FREE && floor < lsn) {
        lsn = floor;
        if (floor <= known) {
          failIfAbandoned(slots[i]);
        }
      }
    }
    return frontiers.raise(PUBLISHED, lsn);
  }

  /** A thread that ran out of stack could not fail the log itself. */
  private void failIfAbandoned(Reservation slot) {
    Throwable cause = slot.abandonedFor;
    if (cause != null && !context.failure().happened()) {
      context.failure().fail(cause);
    }
  }

  /** Returns how far a reservation that is too large for the ring has been copied. */
  public long streamedLsn() {
    return streamedLsn;
  }

  /** For the oldest unfinished append alone. */
  void setStreamed(long lsn) {
    streamedLsn = lsn;
  }

  public long writtenLsn() {
    return writtenLsn;
  }

  long roomEndLsn() {
    return Lsns.alignDown(writtenLsn) + ring.capacityBytes();
  }

  /** Frees the ring below an LSN that is now in the files. For one thread at a time. */
  public void setWritten(long lsn) {
    // The header first: recovery must never look in the ring for bytes that were overwritten.
    ring.storeWritten(lsn);
    writtenLsn = lsn;
    wakeRoomWaiters(roomEndLsn());
  }

  /** Wakes the appenders that wait for room which ends at or before this LSN. */
  public void wakeRoomWaiters(long roomEndLsn) {
    if (roomWaiters.get() > 0) {
      for (Reservation slot : slots) {
        slot.wakeIfRoomReaches(roomEndLsn);
      }
    }
  }

  /** Refuses all later reservations. Those that were made go on. */
  public synchronized void seal() {
    long value = frontiers.getVolatile(RESERVED);
    while (value >= 0) {
      sealedAtLsn = value;
      frontiers.compareAndSet(RESERVED, value, value | SEALED);
      value = frontiers.getVolatile(RESERVED);
    }
  }

  public boolean isSealed() {
    return frontiers.getVolatile(RESERVED) < 0;
  }

  /** After sealing, waits until no thread can store into the ring, which may get a new owner. */
  public void awaitQuiet() {
    for (int i = 0; i < SLOTS; i++) {
      int attempt = 0;
      while (floors.getVolatile(i) != FREE && !slots[i].isAbandoned()) {
        attempt = Backoff.pause(attempt);
      }
    }
  }

  /** An append that holds back {@code published}. */
  public record Unfinished(long lsn, Thread thread) {}

  /** Returns the oldest unfinished append. It is exact for one that has stalled. */
  public @Nullable Unfinished oldestUnfinished() {
    Unfinished oldest = null;
    for (int i = 0; i < SLOTS; i++) {
      long floor = floors.getVolatile(i);
      Thread thread = slots[i].thread();
      if (floor != FREE && thread != null && (oldest == null || floor < oldest.lsn)) {
        oldest = new Unfinished(floor, thread);
      }
    }
    return oldest;
  }
}
