package io.ferrylog.internal.space;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.runtime.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A log's {@linkplain Standby standbys}, free or taken. For the thread that makes spares. */
public final class Standbys implements Closeable {
  /** A load needs two, for the head and the next segment, and more only if forces lag behind. */
  private static final int MIN_USEFUL = 2;

  private static final int MAX_COUNT = 4;
  private static final int COPY_BYTES = 256 << 10;

  private final LogDirectory directory;
  private final @Nullable Standby[] byIndex = new Standby[MAX_COUNT];
  private final long allowed;

  /** Takes over those that an earlier run has left, as free ones. */
  public Standbys(LogDirectory directory, StoreSettings settings) throws IOException {
    this.directory = directory;
    long affordable = Math.min(settings.maxSpareBytes() / settings.segmentBytes(), MAX_COUNT);
    this.allowed = affordable < MIN_USEFUL ? 0 : affordable;
    for (int i = 0; i < MAX_COUNT; i++) {
      Path path = directory.standby(i);
      try {
        byIndex[i] = new Standby(directory, path, directory.sizeOf(path));
      } catch (NoSuchFileException e) {
        // There is none of this number.
      }
    }
  }

  /** Makes a standby of a full draft, or returns false if there are enough. */
  boolean tryAdd(Draft draft) throws IOException {
    for (int i = 0; i < allowed; i++) {
      Standby present = byIndex[i];
      if (present == null || present.isGone()) {
        Standby added = new Standby(directory, directory.standby(i), draft.filledBytes());
        draft.finishAs(added.path());
        byIndex[i] = added;
        return true;
      }
    }
    return false;
  }

  long sizeBytes() {
    long bytes = 0;
    for (Standby standby : byIndex) {
      bytes += standby == null || standby.isGone() ? 0 : standby.sizeBytes();
    }
    return bytes;
  }

  void deleteFree() throws IOException {
    for (Standby free = findFree(); free != null; free = findFree()) {
      free.delete();
    }
  }

  @Nullable Standby findFree() {
    return findFree(0);
  }

  private @Nullable Standby findFree(long minBytes) {
    for (Standby standby : byIndex) {
      if (standby != null && standby.isFree() && standby.sizeBytes() >= minBytes) {
        return standby;
      }
    }
    return null;
  }

  /**
   * Lets recovery do what the last run would have done when the disk ran full under a segment. The
   * caller syncs the directory.
   *
   * @param neededBytes how much of the segment has to be kept or written
   * @return false if no standby is that large
   */
  public boolean replace(long sequence, long neededBytes) throws IOException {
    Standby standby = findFree(neededBytes);
    if (standby != null) {
      standby.open(Disk.Access.WRITE);
      try (DiskFile segment =
          directory.disk().open(directory.segment(sequence), Disk.Access.READ)) {
        long bytes = Math.min(segment.size(), neededBytes);
        standby.replace(sequence, segment, bytes, ByteBuffer.allocate(COPY_BYTES)).close();
      }
    }
    return standby != null;
  }

  @Override
  public void close() throws IOException {
    try (Resources files = new Resources()) {
      for (Standby standby : byIndex) {
        if (standby != null) {
          files.add(standby);
        }
      }
    }
  }
}
