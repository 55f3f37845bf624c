package io.ferrylog.bench.log;

import java.nio.file.Path;
import java.time.Duration;

/**
 * Where a log is opened, and what for.
 *
 * @param recycling whether {@link Log#discardOld} will be called
 * @param syncInBackground whether the workload leaves it to the log to make records durable
 */
public record Usage(Path directory, boolean recycling, boolean syncInBackground) {
  /** How often a log that has no timer of its own must be told to sync. */
  public Duration syncInterval() {
    return syncInBackground ? Log.SYNC_INTERVAL : Chore.NEVER;
  }
}
