package io.ferrylog.internal.store;

import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.frontier.Frontiers;
import io.ferrylog.internal.frontier.Line;
import io.ferrylog.internal.runtime.Clock;
import io.ferrylog.internal.runtime.Health;
import io.ferrylog.internal.runtime.LogContext;
import io.ferrylog.internal.space.SpareMaker;
import io.ferrylog.internal.space.SparePlan;
import java.io.IOException;
import java.util.concurrent.TimeUnit;

/**
 * The housekeeper's care for space. It has spares made as the log needs them, tries again what was
 * refused, gives back what was made in vain, and tells the {@link Line} how far appends may go.
 */
final class SpaceKeeper {
  private static final long FIRST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LAST_RETRY_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** How long spares wait for the append that they were made for. */
  private static final long SURPLUS_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Clock clock;
  private final Health health;
  private final Frontiers frontiers;
  private final Line line;
  private final SegmentStore store;
  private final SpareMaker maker;
  private final SparePlan plan;
  private final long maxLogBytes;

  /** The end of the space that an append has asked for, until it is made or refused. */
  private long demandLsn;

  private boolean retryIsPlanned;
  private long retryDueNanos;
  private long retryDelayNanos = FIRST_RETRY_NANOS;
  private long surplusDueNanos;

  SpaceKeeper(LogContext context, Frontiers frontiers, SegmentStore store, long maxLogBytes) {
    this.clock = context.clock();
    this.health = context.health();
    this.frontiers = frontiers;
    this.line = frontiers.line();
    this.store = store;
    this.maker = store.maker();
    this.plan = maker.plan();
    this.maxLogBytes = maxLogBytes;
    this.surplusDueNanos = clock.nanoTime();
  }

  private void takeNeeds() {
    long askedLsn = line.takeDemand();
    if (askedLsn > 0) {
      demandLsn = Math.max(demandLsn, askedLsn);
      maker.tryAgain();
    }
    plan.setNeeded(Math.max(demandLsn, frontiers.reservedLsn()));
    plan.setLoad(
        store.load().isBulk(frontiers.writtenLsn() - frontiers.durableLsn()), demandLsn > 0);
  }

  /** Does a bounded amount of what is due. */
  void work() throws IOException {
    long nowNanos = clock.nanoTime();
    takeNeeds();
    if (retryIsPlanned && nowNanos - retryDueNanos >= 0) {
      retryIsPlanned = false;
      retryDelayNanos = Math.min(2 * retryDelayNanos, LAST_RETRY_NANOS);
      maker.tryAgain();
      discardLeftovers();
    }
    if (maker.hasWork()) {
      maker.step();
    } else if (plan.hasSurplus() && nowNanos - surplusDueNanos >= 0) {
      giveBackSurplus(nowNanos);
    }
    publishLimits();
    settleDemand(nowNanos);
    planRetry(nowNanos);
  }

  /** Frees what has left the chain. Deleting can be slow, so appends get their space meanwhile. */
  void discardLeftovers() throws IOException {
    store.discardLeftovers(this::keepUp);
    publishLimits();
  }

  /** Makes one spare at most, so that no load can keep the leftovers from ever being done. */
  private void keepUp() throws IOException {
    takeNeeds();
    maker.tryAgain();
    long readyLsn = maker.readyEndLsn();
    while (health.isRunning() && maker.hasWork() && maker.readyEndLsn() <= readyLsn) {
      maker.step();
      takeNeeds();
    }
    publishLimits();
  }

  private void settleDemand(long nowNanos) {
    Throwable refusal = maker.refusal();
    if (demandLsn > 0 && (refusal != null || maker.readyEndLsn() >= demandLsn)) {
      if (refusal != null && maker.readyEndLsn() < demandLsn) {
        line.refuseSpace(refusal);
      }
      demandLsn = 0;
      plan.setNeeded(frontiers.reservedLsn());
      surplusDueNanos = nowNanos + SURPLUS_DELAY_NANOS;
    }
  }

  /** A full disk is tried again only when an append asks, so that a full log can sleep. */
  private void planRetry(long nowNanos) {
    Throwable refusal = maker.refusal();
    boolean mayPass = refusal != null && !(refusal instanceof DiskFullException);
    if (!mayPass && store.leftovers().isEmpty()) {
      retryIsPlanned = false;
      retryDelayNanos = maker.hasWork() ? retryDelayNanos : FIRST_RETRY_NANOS;
    } else if (!retryIsPlanned) {
      retryIsPlanned = true;
      retryDueNanos = nowNanos + retryDelayNanos;
    }
  }

  private void giveBackSurplus(long nowNanos) throws IOException {
    // The limit first: an append that has read the higher one is then in its slot, or in reserved.
    line.setLimits(maker.readyEndLsnWithoutLast(), store.spares().headroomBytes(), capLsn());
    boolean quiet = line.isEmpty() && frontiers.busySlots() == 0;
    plan.setNeeded(frontiers.reservedLsn());
    if (quiet && plan.hasSurplus()) {
      maker.giveUpLast();
      store.discardLeftovers();
    } else {
      surplusDueNanos = nowNanos + SURPLUS_DELAY_NANOS;
    }
  }

  void publishLimits() {
    store.countReserve();
    line.setLimits(maker.readyEndLsn(), store.spares().headroomBytes(), capLsn());
  }

  private long capLsn() {
    if (maxLogBytes > Lsns.MAX) {
      return Lsns.MAX;
    }
    long durableLsn = frontiers.durableLsn();
    return durableLsn
        + maxLogBytes
        - store.settings().headroomBytes()
        - store.retention().retainedBytes(store.chain(), durableLsn, durableLsn);
  }

  /** Returns how long the housekeeper may sleep, as far as space is concerned. */
  long nanosUntilWork() {
    if (maker.hasWork() || line.hasDemand() || demandLsn > 0) {
      return 0;
    }
    long nowNanos = clock.nanoTime();
    long nanos = retryIsPlanned ? retryDueNanos - nowNanos : Clock.FOREVER;
    return plan.hasSurplus() ? Math.min(nanos, surplusDueNanos - nowNanos) : nanos;
  }

  /** Returns how far the log may be written before another spare is due. */
  long awaitedWrittenLsn() {
    return maker.refusal() != null ? Long.MAX_VALUE : plan.refillLsn() + 1;
  }
}
