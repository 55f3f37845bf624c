package io.ferrylog.internal.segment;

import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.support.Alarm;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The disk space that is ready for records: the rest of the head, and the spare files after it.
 *
 * <p>Appends are admitted only into this space. So the writer always finds a spare, and a full disk
 * refuses an append before it is accepted, where it would otherwise fail the log afterwards.
 * Appenders ask for more, the writer takes spares, and the housekeeper adds them.
 */
public final class SparePool {
  /** A file with its final name, its blocks and its directory entry all on the disk. */
  public record Spare(long sequence, long capacityBytes) {}

  /** Rings when the log nears the end of the space, or an appender asks for more. */
  final Alarm alarm = new Alarm();

  private final int overshootBytes;
  private final Deque<Spare> spares = new ArrayDeque<>();

  private long spareBytes;
  private long demandLsn;
  private long lastTicket;

  private volatile long allocatedEndLsn;
  private volatile long writtenLsn;
  private volatile boolean withheld;
  private volatile long lastRefusedTicket = -1;
  private volatile @Nullable DiskFullException lastRefusal;

  SparePool(int overshootBytes) {
    this.overshootBytes = overshootBytes;
  }

  /** Returns how far appends may be admitted. It does not fall within an epoch. */
  public long readyEndLsn() {
    return withheld ? 0 : allocatedEndLsn - overshootBytes;
  }

  /** Asks for space up to an LSN, and returns a ticket for {@link #wasRefused}. */
  public long request(long endLsn) {
    long ticket;
    synchronized (this) {
      demandLsn = Math.max(demandLsn, endLsn);
      ticket = ++lastTicket;
    }
    alarm.check(Long.MAX_VALUE);
    return ticket;
  }

  /** Returns whether the disk has been found full since the request. */
  public boolean wasRefused(long ticket) {
    return lastRefusedTicket >= ticket;
  }

  public @Nullable DiskFullException lastRefusal() {
    return lastRefusal;
  }

  synchronized void refuseRequests(DiskFullException cause) {
    demandLsn = 0;
    lastRefusal = cause;
    lastRefusedTicket = lastTicket;
  }

  /** Returns whether the disk was full, and there has been no reason to try again. */
  synchronized boolean isRefusing() {
    return lastRefusedTicket == lastTicket;
  }

  synchronized void tryAgain() {
    lastTicket++;
  }

  /** Admits nothing, whatever space there is, or ends that. */
  void withhold(boolean all) {
    withheld = all;
  }

  synchronized void add(Spare spare) {
    spares.add(spare);
    spareBytes += spare.capacityBytes;
    allocatedEndLsn += spare.capacityBytes;
  }

  synchronized @Nullable Spare poll() {
    Spare spare = spares.poll();
    if (spare != null) {
      spareBytes -= spare.capacityBytes;
    }
    return spare;
  }

  synchronized long spareBytes() {
    return spareBytes;
  }

  synchronized void startEpoch(SegmentHeader head) {
    allocatedEndLsn = head.fullLsn() + spareBytes;
    writtenLsn = head.baseLsn();
  }

  void wrote(long endLsn) {
    writtenLsn = endLsn;
    alarm.check(endLsn);
  }

  /** Returns how far the log has been written, or has asked to be. */
  synchronized long neededLsn() {
    return Math.max(writtenLsn, demandLsn);
  }
}
