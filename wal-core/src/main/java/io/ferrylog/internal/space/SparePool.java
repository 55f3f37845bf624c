package io.ferrylog.internal.space;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.runtime.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The disk space that is ready for records: the rest of the head, and the spare files after it. The
 * housekeeper adds spares, and whoever writes takes them.
 *
 * <p>Appends are admitted only into this space. So the writer always finds a spare, and a full disk
 * refuses an append before it is accepted, where it would otherwise fail the log afterwards. The
 * first spares are kept open for the same reason, in case the process runs out of descriptors.
 */
public final class SparePool implements Closeable {
  private static final int MAX_OPEN = 8;

  private final LogDirectory directory;
  private final WriteModes modes;
  private final long overshootBytes;

  private @Nullable Spare first;
  private @Nullable Spare last;
  private long spareBytes;
  private long endLsn;

  /** How much of the end of the space is headroom, for lack of {@link HeadroomFiles}. */
  private long headroomBytes;

  public SparePool(LogDirectory directory, StoreSettings settings, WriteModes modes) {
    this.directory = directory;
    this.modes = modes;
    this.overshootBytes = settings.overshootBytes();
  }

  /** Returns where the space ends, less the headroom and what racing appends can overshoot by. */
  synchronized long endLsn() {
    return endLsn - overshootBytes - headroomBytes;
  }

  /** Returns how much further than {@link #endLsn} the appends that use the headroom may go. */
  public synchronized long headroomBytes() {
    return headroomBytes;
  }

  synchronized void setHeadroomBytes(long bytes) {
    headroomBytes = bytes;
  }

  /** As {@link #endLsn}, but it stops before a spare that should be open and is not. */
  synchronized long openEndLsn() {
    long lsn = endLsn();
    for (Spare spare = firstUnopened(); spare != null; spare = spare.next) {
      lsn -= spare.capacityBytes();
    }
    return lsn;
  }

  synchronized long spareBytes() {
    return spareBytes;
  }

  /** Returns the capacity of the spare that would be used last, or 0. */
  synchronized long lastBytes() {
    return last == null ? 0 : last.capacityBytes();
  }

  synchronized boolean isEmpty() {
    return first == null;
  }

  /** Counts the space from a new head on, which is still the first spare. */
  synchronized void startEpoch(long baseLsn) {
    endLsn = baseLsn + spareBytes;
  }

  synchronized void add(Spare spare) {
    long bytes = spare.capacityBytes();
    if (last == null) {
      first = spare;
    } else {
      last.next = spare;
    }
    last = spare;
    spareBytes += bytes;
    endLsn += bytes;
  }

  /** Takes out all spares, oldest first. For a log that has not started. */
  synchronized List<Spare> removeAll() {
    List<Spare> all = new ArrayList<>();
    for (Spare spare = first; spare != null; spare = spare.next) {
      all.add(spare);
    }
    first = null;
    last = null;
    endLsn -= spareBytes;
    spareBytes = 0;
    return all;
  }

  /** Takes out the last spare, unless it is the only one. No append may be admitted to it. */
  synchronized @Nullable Spare removeLast() {
    Spare removed = last;
    if (removed == null || removed == first) {
      return null;
    }
    Spare before = first();
    while (before.next != removed) {
      before = Objects.requireNonNull(before.next);
    }
    long bytes = removed.capacityBytes();
    before.next = null;
    last = before;
    spareBytes -= bytes;
    endLsn -= bytes;
    return removed;
  }

  /** Returns the first of the spares that should be open and are not. */
  synchronized @Nullable Spare firstUnopened() {
    Spare spare = first;
    for (int i = 0; spare != null && i < MAX_OPEN; i++, spare = spare.next) {
      if (spare.file == null) {
        return spare;
      }
    }
    return null;
  }

  /** Opens a spare for writing, unless it is open. The writer and the housekeeper may race here. */
  void open(Spare spare) throws IOException {
    synchronized (spare) { // not the pool's monitor, which a roll must not have to wait for
      if (spare.file == null) {
        SegmentOutput file = SegmentOutput.open(directory, spare, modes);
        synchronized (this) {
          spare.file = file;
        }
      }
    }
  }

  public void openFirst() throws IOException {
    open(first());
  }

  /** Returns the spare that is next in turn. */
  public synchronized Spare first() {
    if (first == null) {
      throw new IllegalStateException("An append was admitted past the space at LSN " + endLsn);
    }
    return first;
  }

  /** Removes the first spare, which is open, and returns its file for the caller to close. */
  public synchronized SegmentOutput takeFile() {
    Spare spare = first();
    SegmentOutput file = spare.file();
    spareBytes -= spare.capacityBytes();
    first = spare.next;
    last = first == null ? null : last;
    return file;
  }

  @Override
  public synchronized void close() throws IOException {
    try (Resources files = new Resources()) {
      for (Spare spare = first; spare != null; spare = spare.next) {
        if (spare.file != null) {
          files.add(spare.file);
        }
      }
    }
  }
}
