package io.ferrylog.bench.contender;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.nio.file.ExtendedOpenOption;
import io.ferrylog.bench.log.Chore;
import io.ferrylog.bench.log.Log;
import io.ferrylog.bench.log.Settings;
import io.ferrylog.bench.log.Usage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Random;

/**
 * The device's limits, for one thread. It is no log: it writes as many bytes as it is given, round
 * and round one file, and neither copies nor frames a record.
 */
final class BareFile implements Log {
  private static final int BLOCK_BYTES = 4096;

  private final boolean direct;
  private final long fileBytes;
  private final FileChannel channel;
  private final ByteBuffer piece;
  private final Chore syncer;
  private long offset;
  private long unwrittenBytes;

  BareFile(Usage usage, Settings settings) throws IOException {
    direct = settings.flag("direct", false);
    fileBytes = settings.number("fileBytes", SEGMENT_BYTES);
    piece = noisePiece(settings);
    Path file = usage.directory().resolve("bare");
    channel =
        direct
            ? FileChannel.open(file, CREATE, WRITE, ExtendedOpenOption.DIRECT)
            : FileChannel.open(file, CREATE, WRITE);
    while (channel.size() < fileBytes) {
      write(piece.limit());
    }
    channel.force(true);
    syncer = new Chore("bare-syncer", usage.syncInterval(), () -> channel.force(false));
  }

  /** Returns {@code pieceBytes} of random bytes, in memory that direct I/O accepts. */
  static ByteBuffer noisePiece(Settings settings) {
    byte[] noise = new byte[settings.integer("pieceBytes", 1 << 20)];
    new Random(1).nextBytes(noise);
    ByteBuffer memory = ByteBuffer.allocateDirect(noise.length + BLOCK_BYTES);
    return memory.alignedSlice(BLOCK_BYTES).put(noise).flip();
  }

  @Override
  public void append(byte[] record) throws IOException {
    unwrittenBytes += record.length;
    while (unwrittenBytes >= piece.limit()) {
      unwrittenBytes -= piece.limit();
      write(piece.limit());
    }
  }

  @Override
  public void commit(byte[] record) throws IOException {
    write(direct ? (record.length + BLOCK_BYTES - 1) & -BLOCK_BYTES : record.length);
    channel.force(false);
  }

  private void write(int length) throws IOException {
    if (offset >= fileBytes) {
      // Or the next lap would overwrite bytes in the page cache that the device never saw.
      channel.force(false);
      offset = 0;
    }
    ByteBuffer bytes = piece.slice(0, length);
    while (bytes.hasRemaining()) {
      offset += channel.write(bytes, offset);
    }
  }

  @Override
  public void drain() throws IOException {
    write((int) (unwrittenBytes + BLOCK_BYTES - 1) & -BLOCK_BYTES);
    unwrittenBytes = 0;
    channel.force(false);
  }

  @Override
  public void discardOld() {
    // The file is overwritten in place.
  }

  @Override
  public void close() throws IOException, InterruptedException {
    syncer.stop();
    channel.close();
  }
}
