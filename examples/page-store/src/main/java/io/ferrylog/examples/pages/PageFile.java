package io.ferrylog.examples.pages;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The pages on disk, in blocks of 4 KiB that each end in a CRC32C. The first block has the id of
 * the log. All are written when the file is made, so that a full disk refuses none later.
 */
final class PageFile implements Closeable {
  private static final int BLOCK_BYTES = 4096;
  static final int DATA_BYTES = BLOCK_BYTES - Integer.BYTES;

  private final Path path;
  private final FileChannel channel;
  private final int pages;
  private volatile @Nullable IOException failedForce;

  private PageFile(Path path, FileChannel channel, int pages) {
    this.path = path;
    this.channel = channel;
    this.pages = pages;
  }

  /** A crash leaves the whole file or none. */
  static PageFile create(Path path, UUID logId, int pages) throws IOException {
    Path draft = path.resolveSibling(path.getFileName() + ".draft");
    try (PageFile file =
        new PageFile(draft, FileChannel.open(draft, CREATE, TRUNCATE_EXISTING, WRITE), pages)) {
      file.writeBlock(0, headerOf(logId));
      for (int page = 0; page < pages; page++) {
        file.write(page, ByteBuffer.allocate(DATA_BYTES));
      }
      file.force();
    }
    Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
    return open(path, logId);
  }

  static PageFile open(Path path, UUID logId) throws IOException {
    // At each opening, since the one that made the file may have been killed just before this.
    // Windows, the one file system with another separator, cannot force a directory.
    if (path.getFileSystem().getSeparator().equals("/")) {
      try (FileChannel directory =
          FileChannel.open(Objects.requireNonNull(path.toAbsolutePath().getParent()))) {
        directory.force(true);
      }
    }
    int pages = (int) (Files.size(path) / BLOCK_BYTES - 1);
    PageFile file = new PageFile(path, FileChannel.open(path, READ, WRITE), pages);
    try {
      if (!file.readBlock(0).equals(headerOf(logId))) {
        throw new IOException(path + " belongs to another log");
      }
      return file;
    } catch (IOException e) {
      try (file) {
        throw e;
      }
    }
  }

  private static ByteBuffer headerOf(UUID logId) {
    return ByteBuffer.allocate(DATA_BYTES)
        .putLong(0, logId.getMostSignificantBits())
        .putLong(Long.BYTES, logId.getLeastSignificantBits());
  }

  ByteBuffer read(int page) throws IOException {
    return readBlock(1 + Objects.checkIndex(page, pages));
  }

  void write(int page, ByteBuffer data) throws IOException {
    writeBlock(1 + Objects.checkIndex(page, pages), data);
  }

  /**
   * After a failure no force succeeds, since Linux may have dropped the writes. Only replay repeats
   * them.
   */
  void force() throws IOException {
    checkNoFailedForce();
    try {
      channel.force(false);
    } catch (IOException e) {
      failedForce = e;
      throw e;
    }
  }

  private ByteBuffer readBlock(long index) throws IOException {
    checkNoFailedForce();
    ByteBuffer block = ByteBuffer.allocate(BLOCK_BYTES);
    while (block.hasRemaining()
        && channel.read(block, index * BLOCK_BYTES + block.position()) > 0) {}
    ByteBuffer data = block.slice(0, DATA_BYTES);
    if (block.getInt(DATA_BYTES) != checksum(data)) {
      throw new IOException("Block " + index + " of " + path + " is damaged");
    }
    return data;
  }

  private void writeBlock(long index, ByteBuffer data) throws IOException {
    ByteBuffer block =
        ByteBuffer.allocate(BLOCK_BYTES).put(data.duplicate()).putInt(checksum(data)).flip();
    while (block.hasRemaining()) {
      channel.write(block, index * BLOCK_BYTES + block.position());
    }
  }

  private static int checksum(ByteBuffer data) {
    CRC32C crc = new CRC32C();
    crc.update(data.duplicate());
    return (int) crc.getValue();
  }

  private void checkNoFailedForce() throws IOException {
    if (failedForce != null) {
      throw new IOException(
          "A force of " + path + " has failed. Open the store again", failedForce);
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
