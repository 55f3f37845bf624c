package io.ferrylog.internal.support;

import java.nio.file.Path;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What all parts of one open log share.
 *
 * @param threadFactory the application's, or null for daemon threads named after their role
 * @param durable the end of what has been forced; moved by the flusher, and by a new epoch
 * @param progress signalled when records become durable, space is made or refused, an epoch begins,
 *     or the log closes or fails
 */
public record LogContext(
    Path directory,
    @Nullable ThreadFactory threadFactory,
    Failure failure,
    Counters counters,
    AtomicLong durable,
    Signal progress) {

  public static final System.Logger LOGGER = System.getLogger("io.ferrylog");

  public LogContext(Path directory, @Nullable ThreadFactory threadFactory) {
    this(
        directory,
        threadFactory,
        new Failure(directory),
        new Counters(),
        new AtomicLong(),
        new Signal());
  }

  public long durableLsn() {
    return durable.get();
  }

  /** Returns a thread that has not been started. */
  public Thread newThread(String role, Runnable body) {
    if (threadFactory != null) {
      Thread thread = threadFactory.newThread(body);
      if (thread == null) {
        throw new IllegalStateException("threadFactory made no thread for the log's " + role);
      }
      return thread;
    }
    Thread thread = new Thread(body, "ferrylog-" + role + "-" + directory.getFileName());
    thread.setDaemon(true);
    return thread;
  }
}
