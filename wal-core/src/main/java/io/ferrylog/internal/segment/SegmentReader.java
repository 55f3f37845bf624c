package io.ferrylog.internal.segment;

import io.ferrylog.error.WalClosedException;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.support.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads the log's bytes from its segments, with a bounded number of open files. Thread-safe. */
public final class SegmentReader implements Closeable {
  private static final int MAX_OPEN_FILES = 16;

  /** An open file, which is closed when the cache and every read have let go of it. */
  private static final class Handle {
    final DiskFile file;
    int users = 1;

    Handle(DiskFile file) {
      this.file = file;
    }
  }

  private final LogDirectory directory;
  private final Map<Long, Handle> leastRecentFirst = new LinkedHashMap<>(32, 0.75f, true);
  private boolean closed;

  public SegmentReader(LogDirectory directory) {
    this.directory = directory;
  }

  /**
   * Fills the target with the bytes from an LSN on, and stops early where the epoch or the files
   * end. The bytes are not verified: a file may be recycled during the read.
   */
  public void read(Chain chain, long lsn, ByteBuffer target) throws IOException {
    int limit = target.limit();
    try {
      long nextLsn = lsn;
      for (int i = chain.indexOf(lsn); i >= 0 && i < chain.segments().size(); i++) {
        SegmentHeader segment = chain.segments().get(i);
        long available = Math.min(chain.endLsn(i), segment.fullLsn()) - nextLsn;
        int bytes = (int) Math.min(limit - target.position(), Math.max(available, 0));
        if (bytes == 0
            || nextLsn < segment.baseLsn()
            || !readFrom(segment, nextLsn, target.limit(target.position() + bytes))) {
          return;
        }
        nextLsn += bytes;
      }
    } finally {
      target.limit(limit);
    }
  }

  private boolean readFrom(SegmentHeader segment, long lsn, ByteBuffer target) throws IOException {
    try {
      Handle handle = acquire(segment.sequence());
      try {
        return handle.file.readFully(target, segment.offsetOf(lsn));
      } finally {
        release(handle);
      }
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  private synchronized Handle acquire(long sequence) throws IOException {
    if (closed) {
      throw new WalClosedException("The log in " + directory.path() + " is closed");
    }
    Handle handle = leastRecentFirst.get(sequence);
    if (handle == null) {
      if (leastRecentFirst.size() == MAX_OPEN_FILES) {
        forget(leastRecentFirst.keySet().iterator().next());
      }
      handle = new Handle(directory.disk().open(directory.segment(sequence), Disk.Access.READ));
      leastRecentFirst.put(sequence, handle);
    }
    handle.users++;
    return handle;
  }

  private synchronized void release(Handle handle) throws IOException {
    if (--handle.users == 0) {
      handle.file.close();
    }
  }

  private void forget(long sequence) throws IOException {
    Handle handle = leastRecentFirst.remove(sequence);
    if (handle != null) {
      release(handle);
    }
  }

  /** Closes the files that have left the chain, so that deleting them frees their space. */
  public synchronized void keepOnly(Chain chain) throws IOException {
    try (Resources evenIfOneFails = new Resources()) {
      for (long sequence : leastRecentFirst.keySet()) {
        if (chain.countThrough(sequence) == chain.countThrough(sequence - 1)) {
          evenIfOneFails.<Closeable>add(() -> forget(sequence));
        }
      }
    }
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    keepOnly(new Chain(List.of(), 0));
  }
}
