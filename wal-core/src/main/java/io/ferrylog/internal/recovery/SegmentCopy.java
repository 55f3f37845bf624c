package io.ferrylog.internal.recovery;

import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.read.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Puts a range of the log's bytes where they belong in a file for one segment. */
record SegmentCopy(ByteSource source, Chain chain, SegmentHeader segment) {
  private static final int PIECE_BYTES = 256 << 10;

  void write(long fromLsn, long toLsn, DiskFile file) throws IOException {
    ByteBuffer piece = ByteBuffer.allocate((int) Math.min(PIECE_BYTES, toLsn - fromLsn));
    for (long lsn = fromLsn; lsn < toLsn; lsn += piece.limit()) {
      source.read(chain, lsn, piece.clear().limit((int) Math.min(PIECE_BYTES, toLsn - lsn)));
      if (piece.hasRemaining()) {
        throw changedAt(lsn + piece.position());
      }
      file.writeFully(piece.flip(), segment.offsetOf(lsn));
    }
  }

  static IOException changedAt(long lsn) {
    return new IOException(
        "The log's files changed at LSN " + lsn + " while they were being copied. Try again");
  }
}
