package io.ferrylog.bench.turns.loop;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/**
 * Commits without a log: writes the padded blocks that hold the record into a zero-filled file, and
 * forces it. At the file's end it starts over. For one thread at a time.
 */
final class BareCommitting implements Operation {
  private static final int BLOCK_BYTES = 4096;
  private static final int DIRECT_FILL_BYTES = 256 << 10;
  private static final byte[] ZEROS = new byte[BLOCK_BYTES];

  private final FileChannel file;
  private final long fileBytes;
  private final byte[] frame;
  private final ByteBuffer blocks;

  /** Where in the file the next frame goes. {@code blocks} starts with what its block holds. */
  private long offset;

  /** Fills the empty {@code file} with zeros, to at least {@code leastBytes}. */
  BareCommitting(FileChannel file, boolean direct, long leastBytes, byte[] frame)
      throws IOException {
    this.file = file;
    this.frame = frame;
    blocks = aligned(padded(BLOCK_BYTES + frame.length));
    // A large buffered write can leave large folios in the page cache, which slow small writes.
    ByteBuffer zeros = aligned(direct ? DIRECT_FILL_BYTES : BLOCK_BYTES);
    long filled = 0;
    for (; filled < Math.max(leastBytes, frame.length); filled += zeros.capacity()) {
      write(zeros.clear(), filled);
    }
    fileBytes = filled;
    file.force(true);
  }

  @Override
  public void repeat(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      if (offset + frame.length > fileBytes) {
        offset = 0;
      }
      int start = (int) (offset % BLOCK_BYTES);
      int end = start + frame.length;
      blocks.clear().position(start).put(frame).put(ZEROS, 0, padded(end) - end);
      write(blocks.flip(), offset - start);
      file.force(false);
      offset += frame.length;
      if (end > BLOCK_BYTES) {
        blocks.put(0, blocks, end - end % BLOCK_BYTES, end % BLOCK_BYTES);
      }
    }
  }

  private void write(ByteBuffer bytes, long fileOffset) throws IOException {
    while (bytes.hasRemaining()) {
      file.write(bytes, fileOffset + bytes.position());
    }
  }

  private static int padded(int bytes) {
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
  }

  private static ByteBuffer aligned(int bytes) {
    return ByteBuffer.allocateDirect(bytes + BLOCK_BYTES).alignedSlice(BLOCK_BYTES).slice(0, bytes);
  }
}
