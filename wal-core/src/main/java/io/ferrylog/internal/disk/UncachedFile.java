package io.ferrylog.internal.disk;

import io.ferrylog.internal.runtime.OffHeap;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/** A file that is read with direct I/O, at any offset and into any buffer. For one thread. */
final class UncachedFile extends ReadOnlyFile {
  private static final int WINDOW_BYTES = 1 << 20;

  private final FileChannel channel;
  private @Nullable OffHeap memory;
  private long windowOffset;
  private int windowBytes;

  UncachedFile(FileChannel direct) {
    this.channel = direct;
  }

  @Override
  public int read(ByteBuffer target, long offset) throws IOException {
    if (memory == null) {
      memory = OffHeap.allocate(WINDOW_BYTES);
    }
    ByteBuffer window = memory.buffer();
    if (offset < windowOffset || offset >= windowOffset + windowBytes) {
      windowBytes = 0;
      windowOffset = offset & -ChannelFile.DIRECT_ALIGNMENT_BYTES;
      windowBytes = Math.max(0, channel.read(window.clear(), windowOffset));
    }
    int start = (int) (offset - windowOffset);
    if (start >= windowBytes) {
      return -1;
    }
    int bytes = Math.min(target.remaining(), windowBytes - start);
    target.put(window.slice(start, bytes));
    return bytes;
  }

  @Override
  public long size() throws IOException {
    return channel.size();
  }

  @Override
  public void close() throws IOException {
    OffHeap window = memory;
    memory = null;
    try (window) {
      channel.close();
    }
  }
}
