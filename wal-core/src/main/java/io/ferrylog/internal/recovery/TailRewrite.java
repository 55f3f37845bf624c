package io.ferrylog.internal.recovery;

import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.read.ByteSource;
import io.ferrylog.internal.store.SegmentStore;
import java.io.IOException;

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
    extendChain();
    Chain chain = store.chain();
    for (int i = chain.indexOf(markLsn); i <= chain.indexOf(endLsn - 1); i++) {
      rewrite(chain, chain.segments().get(i));
    }
    checkFiles(chain);
  }

  /** The ring may hold records for which no segment had been started. */
  private void extendChain() throws IOException {
    try (FrameWalk walk = new FrameWalk(tail, markLsn)) {
      while (store.chain().head().fullLsn() < endLsn) {
        walk.advanceTo(store.chain(), store.chain().head().fullLsn());
        store.extendChainForRecovery(walk.lsn());
      }
    }
  }

  private void rewrite(Chain chain, SegmentHeader segment) throws IOException {
    LogDirectory directory = store.directory();
    try (DiskFile file =
        directory.disk().open(directory.segment(segment.sequence()), Disk.Access.WRITE)) {
      if (segment.baseLsn() >= markLsn) {
        file.writeFully(segment.encode(), 0);
      }
      long fromLsn = Math.max(markLsn, segment.baseLsn());
      new SegmentCopy(tail, chain, segment)
          .write(fromLsn, Math.min(endLsn, segment.fullLsn()), file);
      file.force();
    }
  }

  /** A page that the disk never got can leave the cache between the scan and the copy. */
  private void checkFiles(Chain chain) throws IOException {
    try (FrameWalk walk = new FrameWalk(store.reader()::read, markLsn)) {
      walk.advanceTo(chain, endLsn);
      if (walk.lsn() != endLsn) {
        throw SegmentCopy.changedAt(walk.lsn());
      }
    }
  }
}
