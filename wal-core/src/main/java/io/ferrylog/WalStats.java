package io.ferrylog;

import java.time.Duration;
import java.util.Optional;

/**
 * A log's state at about one moment. Counts run from when it was opened. Immutable.
 *
 * <p>The frontiers are exclusive ends, and {@code firstLsn <= durableLsn <= writtenLsn <=
 * publishedLsn <= nextLsn}. No gap lies between the last four, so their differences are bytes:
 * {@code nextLsn() - durableLsn()} is what a power cut would put at risk.
 */
public sealed interface WalStats permits Reports.Stats {
  /** {@return the LSN of the oldest record, or of the next one if the log is empty} */
  long firstLsn();

  /** {@return the end of what appends have reserved} */
  long nextLsn();

  /** {@return the end of what appends have finished} */
  long publishedLsn();

  /** {@return the end of what has been written to the segments} */
  long writtenLsn();

  /** {@return the end of what has been forced to the disk} */
  long durableLsn();

  /** {@return the bytes of records, with their headers, that count towards {@code maxLogBytes}} */
  long retainedBytes();

  /**
   * Names what keeps the oldest retained bytes.
   *
   * @return {@code "application"} (which has not truncated them), {@code "checkpoint"}, {@code
   *     "hold "} and its name, {@code "archive"} or {@code "backup"}
   */
  String retainedBy();

  /** {@return how many segment files are in use, spares aside} */
  int segments();

  /** {@return how many writes of records went to the segments} */
  long writes();

  /** {@return how many bytes those writes had, padding included} */
  long bytesWritten();

  /** {@return whether the latest of those writes went past the page cache, or the first would} */
  boolean directIo();

  /**
   * {@return whether the segment that is being written was filled before use, or is a recycled one}
   * By default that is so except for a bulk load on a growing log.
   */
  boolean preallocated();

  /** {@return how many forces made records durable} */
  long forces();

  /** {@return how many threads and futures have waited for a force} */
  long commits();

  /** {@return the mean size of a commit group, or 0 before the first force} */
  default double commitsPerForce() {
    return forces() == 0 ? 0 : (double) commits() / forces();
  }

  /** {@return the time that all forces took} */
  Duration totalForceTime();

  /** {@return the time that the slowest force took} */
  Duration maxForceTime();

  /** {@return how often one of the log's own threads woke up} */
  long wakeUps();

  /** {@return how often an append had to wait for room in the log buffer} */
  long stalls();

  /**
   * {@return how many futures of {@link Wal#syncAsync} wait for their force, or for the callbacks
   * before them}
   */
  long pendingFutures();

  /**
   * {@return the oldest append that is under way, or {@link Wal#NO_LSN}; later commits wait for it}
   */
  long oldestUnfinishedLsn();

  /** {@return the name of the thread that is making that append} */
  Optional<String> oldestUnfinishedThread();
}
