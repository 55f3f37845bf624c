package io.ferrylog.internal.commit;

import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Worker;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the application's code off the writer and the flusher. Even the application's executor is
 * called from this class's thread, since it may block or run the task itself.
 */
public final class Callbacks implements Executor {
  private final @Nullable Executor executor;
  private final ThreadPoolExecutor relay;
  private volatile @Nullable Thread thread;

  public Callbacks(LogContext context, @Nullable Executor executor) {
    this.executor = executor;
    this.relay =
        new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            body -> {
              Thread made = context.newThread("callbacks", body);
              thread = made;
              return made;
            },
            (task, closed) -> task.run()); // Only callers' threads are left by then.
  }

  /** Starts the thread, which a log that has no callbacks does without. For a caller's thread. */
  public void ensureStarted() {
    if (thread == null) {
      relay.prestartCoreThread();
    }
  }

  @Override
  public void execute(Runnable task) {
    relay.execute(() -> deliver(task));
  }

  private void deliver(Runnable task) {
    try {
      if (executor == null || !tryExecute(executor, task)) {
        task.run();
      }
    } catch (Throwable e) {
      LogContext.LOGGER.log(System.Logger.Level.WARNING, "A callback of the log threw", e);
    }
  }

  private static boolean tryExecute(Executor executor, Runnable task) {
    try {
      executor.execute(task);
      return true;
    } catch (RejectedExecutionException e) {
      return false; // A future must complete all the same.
    }
  }

  /** Runs what is queued and ends the thread; waits for that, unless a callback is the caller. */
  public void stop() {
    relay.shutdown();
    Thread started = thread;
    if (started != null && started != Thread.currentThread()) {
      Worker.joinUninterruptibly(started);
    }
  }
}
