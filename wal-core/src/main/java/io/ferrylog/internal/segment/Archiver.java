package io.ferrylog.internal.segment;

import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;

/** The thread that hands finished segments to the application, in order, until it takes each. */
public final class Archiver {
  private static final long FIRST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LAST_RETRY_NANOS = TimeUnit.SECONDS.toNanos(30);

  /** The application's hook. */
  @FunctionalInterface
  public interface Hook {
    void archive(Path segment) throws IOException;
  }

  private final LogContext context;
  private final SegmentStore store;
  private final Housekeeper housekeeper;
  private final Lock copyLock;
  private final Hook hook;
  private final Worker worker;

  private volatile boolean stopping;
  private long retryNanos = FIRST_RETRY_NANOS;

  /** The lock keeps the end of the log from being cut off while the hook runs. */
  public Archiver(
      LogContext context, SegmentStore store, Housekeeper housekeeper, Lock copyLock, Hook hook) {
    this.context = context;
    this.store = store;
    this.housekeeper = housekeeper;
    this.copyLock = copyLock;
    this.hook = hook;
    this.worker = new Worker(context, "archiver", this::run);
    store.archiveAlarm.onRing(worker::wake);
  }

  public void start() {
    worker.start();
  }

  /** Interrupts the hook and waits for it. What it did not finish is offered at the next open. */
  public void stop() {
    stopping = true;
    if (!worker.isCurrentThread()) {
      worker.interrupt();
      worker.join();
    }
  }

  private void run() {
    while (!stopping && !context.failure().happened()) {
      try {
        archiveOneOrSleep();
        retryNanos = FIRST_RETRY_NANOS;
      } catch (Throwable e) { // Nothing that the hook throws may fail the log.
        sleepAfter(e);
      }
    }
  }

  private void archiveOneOrSleep() throws IOException {
    long durableLsn;
    Chain chain;
    copyLock.lock();
    try {
      durableLsn = context.durableLsn();
      chain = store.chain();
      SegmentHeader segment = store.retention().awaitingArchive(chain, durableLsn);
      if (segment != null) {
        Seals.write(store.directory(), segment, chain.endLsn(chain.indexOf(segment.baseLsn())));
        hook.archive(store.directory().segment(segment.sequence()));
        store.retention().archived(segment);
        housekeeper.requestSweep();
        context.progress().signalAll();
        return;
      }
    } finally {
      copyLock.unlock();
    }
    // The next to finish is the segment that holds the last durable byte, or an empty head.
    long lastLsn = chain.forward(durableLsn - 1);
    long finishLsn = chain.indexOf(lastLsn) < 0 ? durableLsn : chain.segmentAt(lastLsn).fullLsn();
    store.archiveAlarm.armAbove(finishLsn);
    if (context.durableLsn() <= finishLsn && !stopping) {
      worker.park();
    }
  }

  private void sleepAfter(Throwable error) {
    if (!stopping) {
      LogContext.LOGGER.log(
          System.Logger.Level.WARNING,
          "The archiver of the log in " + context.directory() + " failed, and will be tried again",
          error);
      worker.parkNanos(retryNanos);
      retryNanos = Math.min(2 * retryNanos, LAST_RETRY_NANOS);
    }
  }
}
