package io.ferrylog.internal.disk;

import io.ferrylog.internal.runtime.OffHeap;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * An open file. Threads may share it, but only the log's own threads may use one that is open for
 * writing, because an interrupt closes it.
 */
public interface DiskFile extends Closeable {
  /** Reads some bytes and advances the buffer; returns how many, or -1 at the end of the file. */
  int read(ByteBuffer target, long offset) throws IOException;

  /** Writes some bytes and advances the buffer; returns how many. */
  int write(ByteBuffer source, long offset) throws IOException;

  /**
   * Makes the file's size durable, and every write that returned before this call. After a failure
   * those writes may still be readable and yet never reach the disk, even if a later force
   * succeeds. Nothing is promised of stores through a mapping.
   */
  void force() throws IOException;

  long size() throws IOException;

  /** Shortens the file; does nothing if it is no longer than that. */
  void truncate(long size) throws IOException;

  /**
   * Maps the start of the file, shared and writable, at an address that is a multiple of 4096.
   * Stores are seen by reads and outlive the process. The mapping outlives {@link #close}, until it
   * is closed itself.
   */
  OffHeap map(int length) throws IOException;

  /** Reads until the buffer is full or the file ends; returns whether it is full. */
  default boolean readFully(ByteBuffer target, long offset) throws IOException {
    long next = offset;
    while (target.hasRemaining()) {
      int count = read(target, next);
      if (count < 0) {
        return false;
      }
      next += count;
    }
    return true;
  }

  /** Writes all that remains in the buffer. */
  default void writeFully(ByteBuffer source, long offset) throws IOException {
    long next = offset;
    while (source.hasRemaining()) {
      next += write(source, next);
    }
  }
}
