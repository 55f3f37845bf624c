package io.ferrylog.internal.store;

import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.directory.Seals;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.frontier.Frontiers;
import io.ferrylog.internal.runtime.Host;
import io.ferrylog.internal.runtime.LogContext;
import io.ferrylog.internal.runtime.Worker;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The thread that hands finished segments to the application, in order, until it takes each.
 * Nothing in the log waits for it, except that a close gives it a moment to end.
 */
public final class Archiver {
  private static final long FIRST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LAST_RETRY_NANOS = TimeUnit.SECONDS.toNanos(30);
  private static final long STOP_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** The application's hook. */
  @FunctionalInterface
  public interface Hook {
    void archive(Path segment) throws IOException;
  }

  private final LogContext context;
  private final Frontiers frontiers;
  private final SegmentStore store;
  private final Housekeeper housekeeper;
  private final Hook hook;
  private final Worker worker;
  private volatile boolean stopping;
  private long retryDelayNanos = FIRST_RETRY_NANOS;

  public Archiver(
      LogContext context,
      Frontiers frontiers,
      SegmentStore store,
      Housekeeper housekeeper,
      Hook hook) {
    this.context = context;
    this.frontiers = frontiers;
    this.store = store;
    this.housekeeper = housekeeper;
    this.hook = hook;
    this.worker = context.archiver();
  }

  public void start() {
    worker.startPersistent(this::run, context.health()::fail);
  }

  /**
   * Interrupts the hook, and waits a little for it. What it has not finished by then counts for
   * nothing, and is offered at the next opening.
   */
  public void stop() {
    stopping = true;
    worker.wake();
    worker.interrupt();
    if (!worker.join(STOP_PATIENCE_NANOS)) {
      store.retention().withdrawOfferFrom(0);
    }
  }

  private void run() {
    store.retention().endOffer(false); // after an error in the log's own code
    housekeeper.requestSweep();
    while (!stopping && !context.health().hasFailed()) {
      Throwable error = archiveOneOrSleep();
      if (error == null) {
        retryDelayNanos = FIRST_RETRY_NANOS;
      } else if (!stopping) {
        String message = "The archiver of the log in " + context.directory() + " failed";
        Host.log(Level.WARNING, message + ", and will be tried again", error);
        if (!stopping) { // The logger may have used up the wake-up.
          worker.park(retryDelayNanos);
        }
        retryDelayNanos = Math.min(2 * retryDelayNanos, LAST_RETRY_NANOS);
      }
    }
  }

  /** Returns what went wrong. Nothing that the hook throws may fail the log. */
  private @Nullable Throwable archiveOneOrSleep() {
    Retention retention = store.retention();
    long durableLsn = frontiers.durableLsn();
    Chain chain;
    SegmentHeader segment;
    synchronized (retention) {
      chain = store.chain();
      segment = stopping ? null : retention.offer(chain, durableLsn);
    }
    if (segment == null) {
      sleepUntilOneIsFinished(chain, durableLsn);
      return null;
    }
    try {
      Seals.write(store.directory(), segment, chain.endLsn(chain.indexOf(segment.baseLsn())));
      hook.archive(store.directory().segment(segment.sequence()));
    } catch (Throwable e) {
      return retention.endOffer(false) ? e : null;
    } finally {
      Thread.interrupted(); // A flag that the hook has left would close the next seal's channel.
    }
    retention.endOffer(true);
    housekeeper.requestSweep();
    return null;
  }

  /** The next to finish is the segment that holds the last durable byte, or an empty head. */
  private void sleepUntilOneIsFinished(Chain chain, long durableLsn) {
    long lastLsn = chain.forward(durableLsn - 1);
    long fullLsn = chain.indexOf(lastLsn) < 0 ? durableLsn : chain.segmentAt(lastLsn).fullLsn();
    // During a cut, the chain is already the new epoch's while durable is still the old one's.
    boolean isBeingCut = chain.isInGap(durableLsn);
    if (!stopping) {
      frontiers.restArchiver((isBeingCut ? durableLsn : fullLsn) + 1);
    }
  }
}
