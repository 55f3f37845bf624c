package io.ferrylog;

import io.ferrylog.error.WalException;
import io.ferrylog.error.WalFullException;
import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.buffer.Reservation;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.segment.SegmentStore;
import io.ferrylog.internal.segment.SparePool;
import io.ferrylog.internal.support.Backoff;
import io.ferrylog.internal.support.LogContext;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a record may enter the log. All the reasons to refuse are folded into the
 * buffer's one limit, so an append below it asks nothing else. Whoever runs into the limit comes
 * here, works it out afresh, and goes on, waits or is refused.
 */
final class Admission {
  /** With the largest batch on top, this keeps every LSN within an epoch's jump of durable. */
  private static final long MAX_UNFLUSHED_BYTES = Lsns.EPOCH_JUMP / 4;

  /** Nothing signals that another program has freed disk space. */
  private static final long DISK_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private enum Obstacle {
    NONE,
    /** The epoch is ending. */
    SEALED,
    CAP,
    UNFLUSHED,
    /** No spare is ready. */
    SPACE
  }

  private final Engine engine;
  private final LogContext context;
  private final SparePool spares;
  private final long maxLogBytes;

  Admission(Engine engine) {
    this.engine = engine;
    this.context = engine.context;
    this.spares = engine.store.spares();
    this.maxLogBytes = engine.options.maxLogBytes();
  }

  /** Waits for what the log does by itself, and throws for what the application must do. */
  Reservation reserve(int bytes) throws WalException {
    Reservation reservation = engine.pipeline().buffer().tryReserve(bytes, true);
    return reservation != null ? reservation : reserveSlowly(bytes);
  }

  private Reservation reserveSlowly(int bytes) throws WalException {
    while (true) {
      Attempt attempt = new Attempt(bytes);
      Reservation reservation = attempt.reserve(true);
      if (reservation != null) {
        return reservation;
      }
      if (attempt.obstacle == Obstacle.CAP) {
        throw capReached(bytes);
      }
      context
          .progress()
          .awaitUninterruptibly(() -> attempt.isWorthRepeating() || attempt.isDiskFull());
      if (!attempt.isWorthRepeating()) {
        throw diskFull();
      }
    }
  }

  /** Returns null at once if the record could not be copied without a wait. */
  @Nullable Reservation tryReserve(int bytes) throws WalException {
    Reservation reservation = engine.pipeline().buffer().tryReserve(bytes, false);
    return reservation != null ? reservation : new Attempt(bytes).reserve(false);
  }

  /** Returns null if there was no room in time. */
  @Nullable Reservation tryReserve(int bytes, long timeoutNanos)
      throws WalException, InterruptedException {
    boolean streams = !Reservation.fitsAtOnce(engine.ring, bytes);
    Reservation reservation = engine.pipeline().buffer().tryReserve(bytes, streams);
    if (reservation != null) {
      return reservation;
    }
    long startNanos = System.nanoTime();
    for (int pauses = 0; ; ) {
      Attempt attempt = new Attempt(bytes);
      reservation = attempt.reserve(streams);
      long leftNanos = timeoutNanos - (System.nanoTime() - startNanos);
      if (reservation != null || leftNanos <= 0) {
        return reservation;
      }
      if (attempt.obstacle == Obstacle.NONE) {
        pauses = Backoff.pause(pauses); // The ring is full, and the writer is at work.
      }
      boolean retries = attempt.obstacle == Obstacle.SPACE;
      long waitNanos = retries ? Math.min(leftNanos, DISK_RETRY_NANOS) : leftNanos;
      context.progress().await(attempt::isWorthRepeating, waitNanos);
    }
  }

  private long retainedBytes(long endLsn) {
    SegmentStore store = engine.store;
    return store.retention().retainedBytes(store.chain(), context.durableLsn(), endLsn);
  }

  private WalFullException capReached(int bytes) {
    SegmentStore store = engine.store;
    return new WalFullException(
        "The log in "
            + context.directory()
            + " retains "
            + retainedBytes(engine.nextLsn())
            + " bytes (kept by: "
            + store.retention().retainedBy(store.state(), store.chain(), context.durableLsn())
            + "), and "
            + bytes
            + " more would pass maxLogBytes, "
            + maxLogBytes
            + ". Free some with checkpoint, truncateBefore or releaseHold",
        null);
  }

  private WalFullException diskFull() {
    return new WalFullException(
        "The disk of the log in "
            + context.directory()
            + " is full. Free space there, or with checkpoint or truncateBefore",
        spares.lastRefusal());
  }

  /** One look at what is in a record's way. */
  private final class Attempt {
    private final LogBuffer buffer = engine.pipeline().buffer();
    private final int bytes;
    private final long endLsn;
    private final Obstacle obstacle;
    private final long ticket;

    Attempt(int bytes) throws WalException {
      engine.checkUsable();
      this.bytes = bytes;
      this.endLsn = buffer.reservedLsn() + bytes;
      this.obstacle = updateLimit();
      this.ticket = obstacle == Obstacle.SPACE ? spares.request(endLsn) : Long.MAX_VALUE;
    }

    private Obstacle updateLimit() {
      long capLsn = capLsn();
      long unflushedLsn = unflushedLsn();
      long spaceLsn = spares.readyEndLsn();
      // Asked last: if it is not sealed now, the three values belong to this buffer's epoch.
      if (buffer.isSealed()) {
        return Obstacle.SEALED;
      }
      buffer.setLimit(Math.min(capLsn, Math.min(unflushedLsn, spaceLsn)));
      if (endLsn > capLsn) {
        return Obstacle.CAP;
      }
      if (endLsn > spaceLsn) {
        return Obstacle.SPACE;
      }
      return endLsn > unflushedLsn ? Obstacle.UNFLUSHED : Obstacle.NONE;
    }

    private long capLsn() {
      if (maxLogBytes > Lsns.MAX) {
        return Long.MAX_VALUE;
      }
      long reservedLsn = buffer.reservedLsn();
      return reservedLsn + maxLogBytes - retainedBytes(reservedLsn);
    }

    private long unflushedLsn() {
      return context.durableLsn() + MAX_UNFLUSHED_BYTES;
    }

    @Nullable Reservation reserve(boolean mayWait) {
      return obstacle == Obstacle.NONE ? buffer.tryReserve(bytes, mayWait) : null;
    }

    boolean isWorthRepeating() {
      boolean cleared =
          switch (obstacle) {
            case NONE -> true;
            case SEALED -> false;
            case CAP -> endLsn <= capLsn();
            case UNFLUSHED -> endLsn <= unflushedLsn();
            case SPACE -> endLsn <= spares.readyEndLsn();
          };
      return cleared || engine.pipeline().buffer() != buffer || !engine.isUsable();
    }

    boolean isDiskFull() {
      return spares.wasRefused(ticket);
    }
  }
}
