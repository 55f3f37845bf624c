package io.ferrylog;

import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.internal.read.Cursor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Reads records one after another, and verifies each. It is for one thread, allocates nothing per
 * plain record, and keeps nothing from being truncated: use a {@linkplain Wal#hold hold} for that.
 *
 * <p>A reader stands between two records, and is <em>overtaken</em> when that place is no longer in
 * the log: a truncation has moved the log's start past it, or cut the log off before it. A backward
 * reader that was given no range, and stands just at the start, has ended instead.
 *
 * <pre>{@code
 * try (WalReader reader = wal.reader()) {
 *   while (reader.next()) {
 *     apply(reader.lsn(), reader.payload());
 *   }
 * }
 * }</pre>
 */
public final class WalReader implements AutoCloseable {
  private final Cursor cursor;
  private boolean onRecord;
  private boolean closed;

  WalReader(Cursor cursor) {
    this.cursor = cursor;
  }

  /**
   * Moves to the next record, without waiting. An exception leaves the reader before that record.
   *
   * @return false at the end; a forward reader goes on when there is more
   * @throws LsnUnavailableException if the reader has been overtaken
   * @throws WalCorruptedException if the record is damaged
   * @throws IOException if the log is closed or has failed, or a read fails
   */
  public boolean next() throws IOException {
    leaveRecord();
    onRecord = cursor.next();
    return onRecord;
  }

  /**
   * Moves to the next record, and sleeps until there is one. A reader of a {@linkplain
   * Wal#openReadOnly read-only view} polls instead, and one that goes backward or has a range never
   * waits. To end the wait early, interrupt the thread or close the log.
   *
   * @param timeout the longest wait
   * @return false if no record came in time
   * @throws IOException as for {@link #next()}, also if the log is closed during the wait
   * @throws InterruptedException if the thread is interrupted while it waits
   */
  public boolean next(Duration timeout) throws IOException, InterruptedException {
    long timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
    leaveRecord();
    onRecord = cursor.next(timeoutNanos);
    return onRecord;
  }

  private void leaveRecord() {
    if (closed) {
      throw new IllegalStateException("This reader is closed");
    }
    cursor.enter();
    onRecord = false;
  }

  /** {@return the LSN of the current record} */
  public long lsn() {
    checkOnRecord();
    return cursor.lsn();
  }

  /**
   * Returns the position after the last record that was read, or where the reader started. Store it
   * to resume reading forward later.
   *
   * @return a position that {@link WalView#reader(long)} takes
   */
  public long nextLsn() {
    return cursor.nextLsn();
  }

  /** {@return whether the current record stands alone or is the last of its batch} */
  public boolean endsBatch() {
    checkOnRecord();
    return cursor.endsBatch();
  }

  /**
   * Returns the current record's bytes, between the buffer's position, which need not be 0, and its
   * limit. The buffer is read-only and big-endian, and valid until the reader moves or is closed.
   *
   * @return a view that each call sets to the whole payload again
   */
  public ByteBuffer payload() {
    checkOnRecord();
    return cursor.payload();
  }

  private void checkOnRecord() {
    if (!onRecord) {
      throw new IllegalStateException("The reader is on no record: next() must return true first");
    }
  }

  /** Gives up the reader's memory. Closing again does nothing. */
  @Override
  public void close() {
    closed = true;
    onRecord = false;
    cursor.close();
  }
}
