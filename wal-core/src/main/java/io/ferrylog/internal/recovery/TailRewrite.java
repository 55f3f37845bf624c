package io.ferrylog.internal.recovery;

import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.read.ByteSource;
import io.ferrylog.internal.store.SegmentStore;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Writes what was recovered past the mark to the segments, and forces it. That it could be read
 * proves nothing: it may be in the ring or the page cache alone, and after a failed force the cache
 * calls it clean, so that a force without a write would skip it.
 */
record TailRewrite(SegmentStore store, ByteSource tail, long markLsn, long endLsn) {
  void run() throws IOException {
    if (endLsn == markLsn) {
      return;
    }
    // The segments that exist come first, since new ones could use up their standbys.
    try (FrameWalk walk = new FrameWalk(tail, markLsn)) {
      for (int i = store.chain().indexOf(markLsn); ; i++) {
        SegmentHeader segment = store.chain().segments().get(i);
        rewrite(segment);
        if (segment.fullLsn() >= endLsn) {
          break;
        }
        if (i + 1 == store.chain().segments().size()) {
          // The ring holds records for which no segment had been started.
          walk.advanceTo(store.chain(), segment.fullLsn());
          store.extendChainForRecovery(walk.lsn());
        }
      }
    }
    checkFiles(store.chain());
  }

  private void rewrite(SegmentHeader segment) throws IOException {
    long toLsn = Math.min(endLsn, segment.fullLsn());
    try (DiskFile file = open(segment)) {
      DiskFullException refusal = tryWrite(segment, toLsn, file);
      file.force();
      if (refusal == null) {
        return;
      }
      if (!store.replaceByStandby(segment, toLsn)) {
        throw refusal;
      }
    }
    try (DiskFile standby = open(segment)) {
      write(segment, toLsn, standby);
      standby.force();
    }
  }

  private DiskFile open(SegmentHeader segment) throws IOException {
    LogDirectory directory = store.directory();
    return directory.disk().open(directory.segment(segment.sequence()), Disk.Access.WRITE);
  }

  private @Nullable DiskFullException tryWrite(SegmentHeader segment, long toLsn, DiskFile file)
      throws IOException {
    try {
      write(segment, toLsn, file);
      return null;
    } catch (DiskFullException e) {
      return e;
    }
  }

  private void write(SegmentHeader segment, long toLsn, DiskFile file) throws IOException {
    if (segment.baseLsn() >= markLsn) {
      file.writeFully(segment.encode(), 0);
    }
    new SegmentCopy(tail, store.chain(), segment)
        .write(Math.max(markLsn, segment.baseLsn()), toLsn, file);
  }

  /** A page that the disk never got can leave the cache between the scan and the copy. */
  private void checkFiles(Chain chain) throws IOException {
    try (FrameWalk walk = new FrameWalk(store.reader()::read, markLsn)) {
      walk.advanceTo(chain, endLsn);
      if (walk.lsn() != endLsn) {
        throw new SegmentCopy.ChangedException(walk.lsn());
      }
    }
  }
}
