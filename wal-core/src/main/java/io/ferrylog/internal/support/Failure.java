package io.ferrylog.internal.support;

import io.ferrylog.error.WalFailedException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Remembers the first thing that went wrong with a log. There is no way back from it. */
public final class Failure {
  private final Path directory;
  private volatile Runnable reaction = () -> {};
  private volatile @Nullable Throwable cause;

  public Failure(Path directory) {
    this.directory = directory;
  }

  /** Sets what the thread that reports the first failure does next. It must not block. */
  public void onFailure(Runnable action) {
    reaction = action;
  }

  /** Fails the log, unless it has failed before, and returns the exception for a caller. */
  public WalFailedException fail(Throwable error) {
    boolean first;
    synchronized (this) {
      first = cause == null;
      if (first) {
        cause = error;
      }
    }
    if (first) {
      reaction.run();
    }
    return exception();
  }

  public boolean happened() {
    return cause != null;
  }

  public void check() throws WalFailedException {
    if (cause != null) {
      throw exception();
    }
  }

  /** Moves a frontier as one step with the check, so that nobody sees it move after a failure. */
  public synchronized void advanceUnlessFailed(AtomicLong frontier, long lsn)
      throws WalFailedException {
    check();
    frontier.set(lsn);
  }

  /** Returns a new exception, with the caller's stack, for a failure that has happened. */
  public WalFailedException exception() {
    Throwable first = cause;
    if (first == null) {
      throw new IllegalStateException("The log in " + directory + " has not failed");
    }
    return new WalFailedException(
        "The log in "
            + directory
            + " has failed ("
            + first
            + "). Records that were not yet durable may or may not survive; close the log and open"
            + " it again to recover",
        first);
  }
}
