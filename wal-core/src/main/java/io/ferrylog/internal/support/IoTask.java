package io.ferrylog.internal.support;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * File work that a caller hands to one of the log's threads, where the caller's interrupt cannot
 * close a channel under it.
 */
public final class IoTask<T> implements Runnable {
  /** The work. */
  @FunctionalInterface
  public interface Body<T> {
    T call() throws IOException;
  }

  private final Body<T> body;
  private final CompletableFuture<T> outcome = new CompletableFuture<>();

  public IoTask(Body<T> body) {
    this.body = body;
  }

  /** Runs the work on a new thread, and returns once that thread has ended. */
  public static <T> T onOwnThread(LogContext context, String role, Body<T> body)
      throws IOException {
    IoTask<T> task = new IoTask<>(body);
    Thread thread = context.newThread(role, task);
    thread.start();
    Worker.joinUninterruptibly(thread);
    return task.await();
  }

  @Override
  public void run() {
    try {
      outcome.complete(body.call());
    } catch (Throwable e) {
      outcome.completeExceptionally(e);
    }
  }

  /** Waits despite interrupts, and returns or throws what the work did. */
  public T await() throws IOException {
    try {
      return outcome.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof IOException cause) {
        throw cause;
      }
      if (e.getCause() instanceof RuntimeException cause) {
        throw cause;
      }
      if (e.getCause() instanceof Error cause) {
        throw cause;
      }
      throw e;
    }
  }
}
