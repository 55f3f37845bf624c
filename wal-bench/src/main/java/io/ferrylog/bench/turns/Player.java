package io.ferrylog.bench.turns;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** One variant in one case, as seen from outside its class loader. For one thread. */
public interface Player {
  /**
   * What a slice got done.
   *
   * @param cutShort whether it ended early, because the log had reached its bound
   * @param latencies of the commits that were timed, in a case that times some
   * @param pacingCpuNanos CPU time that went on waiting for arrivals, and is not to be charged
   */
  record Work(
      long operations, boolean cutShort, @Nullable Latencies latencies, long pacingCpuNanos) {
    public Work(long operations, boolean cutShort, @Nullable Latencies latencies) {
      this(operations, cutShort, latencies, 0);
    }

    public Work(long operations, boolean cutShort) {
      this(operations, cutShort, null);
    }
  }

  /** Whether the next slice needs a new log: there is none, or it has too little room left. */
  boolean needsLog();

  /** Opens a log in an empty directory, and brings it to the state that the case measures. */
  void openLog(Path directory) throws IOException, InterruptedException;

  /** Works for one slice, and returns once all that it appended is durable. */
  Work play() throws IOException, InterruptedException, ExecutionException;

  /** Closes the log, if there is one, and ends the threads that work on it. */
  void closeLog() throws IOException, InterruptedException;
}
