package io.ferrylog;

import java.io.IOException;
import java.nio.file.Path;

/**
 * Takes a copy of each finished segment, for {@link Wal#restore}. A segment is finished when the
 * log has moved on to the next, or has been opened again. No segment is recycled before it has been
 * archived, so a failing archiver makes the log grow.
 */
@FunctionalInterface
public interface SegmentArchiver {
  /**
   * Copies a segment under its own file name, and returns once the copy is durable.
   *
   * <p>It is called on a thread of its own, for one segment after another, and at least once for
   * each: after a crash it may get one again, and should then replace its copy. {@link Wal#close}
   * interrupts it, and goes on without it after 3 s. A call that outlives the close, or whose
   * segment {@link Wal#truncateFrom} has changed meanwhile, counts for nothing, and the segment is
   * offered again. It may not close the log or call {@link Wal#truncateFrom}.
   *
   * @param segment the file, which must not be changed, moved or hard-linked, since it is reused
   * @throws IOException to be called again with the same segment, after a pause
   */
  void archive(Path segment) throws IOException;
}
