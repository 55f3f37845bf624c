package io.ferrylog.bench.baseline;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.zip.CRC32C;

/**
 * A ring of frames under one lock, and the I/O that empties it. A frame is the payload's length,
 * its CRC32C, and the payload. Positions count bytes from the start of the log, and {@code appended
 * >= written >= durable}.
 */
final class LockedBuffer {
  static final int HEADER_BYTES = 8;

  private final Lock appendLock = new ReentrantLock();
  private final Lock writeLock = new ReentrantLock();
  private final Lock forceLock = new ReentrantLock();
  private final Storage storage;
  private final ByteBuffer ring;
  private final int mask;

  private long appended;
  private volatile long written;
  private volatile long durable;

  LockedBuffer(Storage storage, int capacity) {
    if (Integer.bitCount(capacity) != 1) {
      throw new IllegalArgumentException("bufferBytes=" + capacity + " is not a power of two");
    }
    this.storage = storage;
    ring = ByteBuffer.allocateDirect(capacity);
    mask = capacity - 1;
  }

  /** Copies a record in, making room by writing if it must, and returns where the frame ends. */
  long append(byte[] record) throws IOException {
    int frameBytes = HEADER_BYTES + record.length;
    if (frameBytes > ring.capacity()) {
      throw new IllegalArgumentException(record.length + " bytes do not fit in the buffer");
    }
    CRC32C checksum = new CRC32C();
    checksum.update(record, 0, record.length);
    long header = (long) record.length << 32 | checksum.getValue();
    appendLock.lock();
    try {
      if (appended + frameBytes - written > ring.capacity()) {
        makeRoom(appended + frameBytes - ring.capacity());
      }
      int offset = (int) appended & mask;
      if (offset + frameBytes <= ring.capacity()) {
        ring.putLong(offset, header).put(offset + HEADER_BYTES, record);
      } else {
        byte[] frame = ByteBuffer.allocate(frameBytes).putLong(header).put(record).array();
        int head = ring.capacity() - offset;
        ring.put(offset, frame, 0, head).put(0, frame, head, frameBytes - head);
      }
      appended += frameBytes;
      return appended;
    } finally {
      appendLock.unlock();
    }
  }

  private void makeRoom(long writtenNeeded) throws IOException {
    writeLock.lock();
    try {
      if (written < writtenNeeded) {
        write(appended);
      }
    } finally {
      writeLock.unlock();
    }
  }

  long appended() {
    appendLock.lock();
    try {
      return appended;
    } finally {
      appendLock.unlock();
    }
  }

  long durable() {
    return durable;
  }

  /** Writes up to {@code target}. */
  void write(long target) throws IOException {
    writeLock.lock();
    try {
      for (long from = written; from < target; from = written) {
        int offset = (int) from & mask;
        int length = (int) Math.min(target - from, ring.capacity() - offset);
        storage.write(ring.slice(offset, length));
        written = from + length;
      }
    } finally {
      writeLock.unlock();
    }
  }

  /** Makes the log durable up to {@code target}. Other threads can write during the force. */
  void flush(long target) throws IOException {
    forceLock.lock();
    try {
      if (durable < target) {
        write(target);
        storage.force();
        durable = target;
      }
    } finally {
      forceLock.unlock();
    }
  }

  /** Like {@link #flush}, but nothing is written during the force. */
  void flushAlone(long target) throws IOException {
    // The order of flush, or the two would deadlock.
    forceLock.lock();
    writeLock.lock();
    try {
      flush(target);
    } finally {
      writeLock.unlock();
      forceLock.unlock();
    }
  }
}
