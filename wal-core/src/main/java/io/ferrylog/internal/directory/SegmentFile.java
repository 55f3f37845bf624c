package io.ferrylog.internal.directory;

import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.SegmentHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A file that is named like a segment, as it was found.
 *
 * @param anyHeader its header if that verifies, even one left from the file's last use
 */
public record SegmentFile(long sequence, long sizeBytes, @Nullable SegmentHeader anyHeader) {
  /** Returns the header, or null if the file is blank, recycled or damaged. */
  public @Nullable SegmentHeader header() {
    return anyHeader != null && anyHeader.sequence() == sequence ? anyHeader : null;
  }

  /** Looks at every segment file of a directory, and returns them by sequence number. */
  public static NavigableMap<Long, SegmentFile> readAll(LogDirectory directory) throws IOException {
    return readAll(directory, Map.of());
  }

  /** As above, but takes the word of {@code known} for the files that it lists. */
  static NavigableMap<Long, SegmentFile> readAll(
      LogDirectory directory, Map<Long, SegmentFile> known) throws IOException {
    NavigableMap<Long, SegmentFile> files = new TreeMap<>();
    for (long sequence : directory.listSegments()) {
      SegmentFile file =
          known.containsKey(sequence) ? known.get(sequence) : read(directory, sequence);
      if (file != null) {
        files.put(sequence, file);
      }
    }
    return files;
  }

  private static @Nullable SegmentFile read(LogDirectory directory, long sequence)
      throws IOException {
    Path path = directory.segment(sequence);
    try (DiskFile file = directory.disk().open(path, Disk.Access.READ)) {
      ByteBuffer start = ByteBuffer.allocate(SegmentHeader.ENCODED_BYTES);
      file.readFully(start, 0);
      return new SegmentFile(sequence, file.size(), SegmentHeader.decode(start.flip(), path));
    } catch (NoSuchFileException e) {
      return null; // A writer in another process removed it after it was listed.
    }
  }
}
