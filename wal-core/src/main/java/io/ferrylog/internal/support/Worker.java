package io.ferrylog.internal.support;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** One of the log's background threads. Anything that it throws fails the log. */
public final class Worker {
  /** The thread's whole life. */
  @FunctionalInterface
  public interface Body {
    void run() throws IOException;
  }

  private final LogContext context;
  private final Thread thread;

  public Worker(LogContext context, String role, Body body) {
    this.context = context;
    this.thread =
        context.newThread(
            role,
            () -> {
              try {
                body.run();
              } catch (Throwable e) {
                context.failure().fail(e);
              }
            });
  }

  public void start() {
    thread.start();
  }

  /** Ends the thread's current or next park. Any thread may call it. */
  public void wake() {
    LockSupport.unpark(thread);
  }

  public void interrupt() {
    thread.interrupt();
  }

  public boolean isCurrentThread() {
    return Thread.currentThread() == thread;
  }

  /** Sleeps until woken, or for no reason. For the worker's own thread. */
  public void park() {
    LockSupport.park(this);
    wokeUp();
  }

  /** As {@link #park}, for at most the given time. */
  public void parkNanos(long nanos) {
    LockSupport.parkNanos(this, nanos);
    wokeUp();
  }

  private void wokeUp() {
    Thread.interrupted(); // A stray interrupt would end every later park, and close a channel.
    context.counters().wakeUps.incrementAndGet();
  }

  /** Waits for the thread to end, if it was started. */
  public void join() {
    joinUninterruptibly(thread);
  }

  /** Waits for a thread to end, and keeps the interrupt flag. */
  public static void joinUninterruptibly(Thread thread) {
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
