package io.ferrylog.internal.segment;

import io.ferrylog.internal.support.IoTask;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Worker;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * The thread that does all file work that a commit should not wait for: it makes spares, forces the
 * durable mark, and runs callers' changes to the {@link SegmentStore}. It sleeps unless there is
 * work.
 */
public final class Housekeeper {
  /** Leaves time for the force itself within the second that is promised. */
  private static final long MARK_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

  /** A change to the store. */
  @FunctionalInterface
  public interface Chore {
    void run() throws IOException;
  }

  private final LogContext context;
  private final SegmentStore store;
  private final Worker worker;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean sweepWanted = new AtomicBoolean();

  private volatile boolean stopping;
  private boolean markIsBehind;
  private long markDueNanos;

  public Housekeeper(LogContext context, SegmentStore store) {
    this.context = context;
    this.store = store;
    this.worker = new Worker(context, "housekeeper", this::run);
    store.markAlarm.onRing(worker::wake);
    store.spares().alarm.onRing(worker::wake);
  }

  public void start() {
    worker.start();
  }

  /**
   * Does a chore and waits for it. An error fails the log. Not to be called after {@link #stop}.
   */
  public void call(Chore chore) throws IOException {
    if (!compute(() -> attempt(chore))) {
      throw context.failure().exception();
    }
  }

  /** Returns what a supplier finds between two chores. Not to be called after {@link #stop}. */
  public <T> T compute(Supplier<T> supplier) throws IOException {
    IoTask<T> task = new IoTask<>(supplier::get);
    tasks.add(task);
    worker.wake();
    return task.await();
  }

  /** Asks for the removal of segments that were kept for a reason which has ended. */
  public void requestSweep() {
    sweepWanted.set(true);
    worker.wake();
  }

  /** Forces the mark and ends the thread. */
  public void stop() {
    stopping = true;
    worker.wake();
    worker.join();
  }

  private void run() {
    while (!stopping) {
      Runnable task = tasks.poll();
      if (task != null) {
        task.run();
      }
      attempt(this::doWhatIsDue);
      sleepIfIdle();
    }
    attempt(this::sweep);
    attempt(this::forceMark);
  }

  /** The thread outlives a failure, so that no caller waits for it in vain. */
  private boolean attempt(Chore chore) {
    try {
      context.failure().check();
      chore.run();
      return true;
    } catch (Throwable e) {
      context.failure().fail(e);
      return false;
    }
  }

  private void doWhatIsDue() throws IOException {
    if (sweepWanted.getAndSet(false)) {
      sweep();
    }
    if (markIsBehind && System.nanoTime() - markDueNanos >= 0) {
      markIsBehind = false;
      forceMark();
    }
    if (store.maker().hasWork()) {
      store.maker().step();
    }
  }

  private void sweep() throws IOException {
    store.retain(store.state().claims());
  }

  private void forceMark() throws IOException {
    store.control().forceMark(context.durableLsn());
  }

  private void sleepIfIdle() {
    watchMark();
    SparePool spares = store.spares();
    spares.alarm.armAbove(spares.isRefusing() ? Long.MAX_VALUE - 1 : store.maker().refillLsn());
    boolean failed = context.failure().happened();
    // Looked at last: the locks taken above may have used up a wake-up.
    if (stopping
        || !tasks.isEmpty()
        || (!failed && (sweepWanted.get() || store.maker().hasWork()))) {
      return;
    }
    if (markIsBehind && !failed) {
      worker.parkNanos(markDueNanos - System.nanoTime());
    } else {
      worker.park();
    }
  }

  private void watchMark() {
    if (markIsBehind) {
      return;
    }
    long forcedLsn = store.control().forcedMarkLsn();
    store.markAlarm.armAbove(forcedLsn);
    if (context.durableLsn() > forcedLsn) {
      store.markAlarm.disarm();
      markIsBehind = true;
      markDueNanos = System.nanoTime() + MARK_DELAY_NANOS;
    }
  }
}
