package io.ferrylog.bench.log;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread that runs a task when asked to, and at an interval when nobody asks. */
public final class Chore {
  /** An interval for a chore that runs on request only. */
  public static final Duration NEVER = Duration.ofDays(365);

  /** The work of a chore. */
  public interface Task {
    void run() throws Exception;
  }

  private final Thread thread;
  private final AtomicBoolean requested = new AtomicBoolean();
  private volatile boolean stopped;
  private volatile @Nullable Exception failure;

  public Chore(String threadName, Duration interval, Task task) {
    thread = new Thread(() -> repeat(interval.toNanos(), task), threadName);
    thread.setDaemon(true);
    thread.start();
  }

  /** Has the task run soon, once for any number of requests. Throws if it has failed. */
  public void request() {
    throwIfFailed();
    if (!requested.get() && requested.compareAndSet(false, true)) {
      LockSupport.unpark(thread);
    }
  }

  /** Waits for the thread to end. Throws if the task ever failed. */
  public void stop() throws InterruptedException {
    stopped = true;
    LockSupport.unpark(thread);
    thread.join();
    throwIfFailed();
  }

  private void throwIfFailed() {
    if (failure != null) {
      throw new IllegalStateException(thread.getName() + " failed", failure);
    }
  }

  private void repeat(long intervalNanos, Task task) {
    long due = System.nanoTime() + intervalNanos;
    try {
      while (!stopped) {
        long now = System.nanoTime();
        if (requested.getAndSet(false) || now - due >= 0) {
          due = now + intervalNanos;
          task.run();
        } else {
          LockSupport.parkNanos(due - now);
        }
      }
    } catch (Exception e) {
      failure = e;
    }
  }
}
