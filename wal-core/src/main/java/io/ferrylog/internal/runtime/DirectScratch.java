package io.ferrylog.internal.runtime;

import java.nio.ByteBuffer;

/**
 * Direct memory in which an adapter's encoder writes a record. It grows with the records, and only
 * the collector frees it, since an encoder may have kept its buffer. For one thread at a time.
 */
public final class DirectScratch {
  /** A larger record is not worth keeping memory for. */
  public static final int MAX_RECORD_BYTES = 64 << 10;

  /** Where the record starts: away from the header that the allocator puts before a block. */
  public static final int LEAD_BYTES = 64;

  private static final int MIN_RECORD_BYTES = 256;

  private ByteBuffer buffer = ByteBuffer.allocate(0);

  /** Returns the buffer, cleared. Its bytes stay unless it has to grow for this length. */
  public ByteBuffer holding(int length) {
    if (buffer.capacity() < LEAD_BYTES + length) {
      int roundedUp = Integer.highestOneBit(2 * Math.max(length, MIN_RECORD_BYTES) - 1);
      buffer = ByteBuffer.allocateDirect(LEAD_BYTES + roundedUp);
    }
    return buffer.clear();
  }

  /** Returns the buffer as it is. */
  public ByteBuffer buffer() {
    return buffer;
  }
}
