package io.ferrylog.internal.disk;

import io.ferrylog.internal.runtime.OffHeap;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that is open for writing. */
final class ChannelFile implements DiskFile {
  /** A file system with less than this left is full, whatever language its errors are in. */
  private static final long NEARLY_FULL_BYTES = 1 << 20;

  private final Path path;
  private final FileChannel channel;

  ChannelFile(Path path, FileChannel channel) {
    this.path = path;
    this.channel = channel;
  }

  static IOException recognizeFullDisk(Path file, IOException error) {
    return recognizeFullDisk(file, error, 0);
  }

  /** Java hides errno, so a full disk is known by the message or by the space that is left. */
  private static IOException recognizeFullDisk(Path file, IOException error, int wantedBytes) {
    if (error instanceof ClosedChannelException || error instanceof AccessDeniedException) {
      return error;
    }
    String message = String.valueOf(error.getMessage());
    boolean full = message.contains("No space left") || message.contains("quota exceeded");
    Path directory = file.toAbsolutePath().getParent();
    try {
      full =
          full || Files.getFileStore(directory).getUsableSpace() < NEARLY_FULL_BYTES + wantedBytes;
    } catch (IOException e) {
      error.addSuppressed(e);
    }
    return full ? new DiskFullException(file, error) : error;
  }

  @Override
  public int read(ByteBuffer target, long offset) throws IOException {
    return channel.read(target, offset);
  }

  @Override
  public int write(ByteBuffer source, long offset) throws IOException {
    try {
      return channel.write(source, offset);
    } catch (IOException e) {
      throw recognizeFullDisk(path, e, source.remaining());
    }
  }

  @Override
  public void force() throws IOException {
    try {
      channel.force(false);
    } catch (IOException e) {
      throw recognizeFullDisk(path, e);
    }
  }

  @Override
  public long size() throws IOException {
    return channel.size();
  }

  @Override
  public void truncate(long size) throws IOException {
    channel.truncate(size);
  }

  @Override
  public OffHeap map(int length) throws IOException {
    return OffHeap.map(channel, length);
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
