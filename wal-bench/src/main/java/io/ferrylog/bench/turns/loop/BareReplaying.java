package io.ferrylog.bench.turns.loop;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.zip.CRC32C;

/** Replays without a log: reads a file of frames over and over, and verifies each. */
final class BareReplaying implements Operation {
  private static final int PIECE_BYTES = 256 << 10;

  private final FileChannel file;
  private final ByteBuffer buffer;
  private final CRC32C crc = new CRC32C();
  private long fileOffset;

  /** The bytes of {@code buffer} that are read and not yet verified. */
  private int start;

  private int end;

  /** Fills the empty {@code file} with copies of {@code frame}, to at least {@code leastBytes}. */
  BareReplaying(FileChannel file, long leastBytes, byte[] frame) throws IOException {
    this.file = file;
    buffer = ByteBuffer.allocateDirect(PIECE_BYTES + frame.length);
    while (buffer.remaining() >= frame.length) {
      buffer.put(frame);
    }
    buffer.flip();
    while (file.position() < leastBytes) {
      for (buffer.rewind(); buffer.hasRemaining(); ) {
        file.write(buffer);
      }
    }
    file.force(true);
  }

  @Override
  public void repeat(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      require(Frame.HEADER_BYTES);
      int frameBytes = Frame.HEADER_BYTES + buffer.clear().getInt(start);
      require(frameBytes);
      int checksum = buffer.getInt(start + Frame.CHECKSUM_OFFSET);
      crc.reset();
      crc.update(buffer.limit(start + frameBytes).position(start + Frame.HEADER_BYTES));
      if ((int) crc.getValue() != checksum) {
        throw new IOException("a damaged record before offset " + fileOffset);
      }
      start += frameBytes;
    }
  }

  private void require(int bytes) throws IOException {
    while (end - start < bytes) {
      buffer.limit(end).position(start).compact();
      int read = file.read(buffer.limit(buffer.position() + PIECE_BYTES), fileOffset);
      fileOffset = read < 0 ? 0 : fileOffset + read;
      start = 0;
      end = buffer.position();
    }
  }
}
