package io.ferrylog.internal.directory;

import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.format.SegmentSeal;
import io.ferrylog.internal.runtime.Host;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Writes and checks the {@link SegmentSeal} of a finished segment. */
public final class Seals {
  private static final int PIECE_BYTES = 64 << 10;

  private Seals() {}

  /** Not forced: only the archive's copy needs it, and each attempt to archive seals again. */
  public static void write(LogDirectory directory, SegmentHeader segment, long endLsn)
      throws IOException {
    Path path = directory.segment(segment.sequence());
    try (DiskFile file = directory.disk().open(path, Disk.Access.WRITE)) {
      int checksum = checksum(path, file, segment, endLsn);
      SegmentSeal seal = new SegmentSeal(segment.sequence(), segment.salt(), endLsn, checksum);
      file.writeFully(seal.encode(), SegmentSeal.OFFSET);
    } catch (DiskFullException e) {
      // A copy-on-write file system needs space to overwrite, and archiving is what frees some. The
      // archive lacks a seal only until it has the next segment.
      Host.log(Level.DEBUG, "No space to seal " + path, null);
    }
  }

  /** Returns the seal of a segment in an archive, or null if it has no valid one. */
  public static @Nullable SegmentSeal find(LogDirectory archive, SegmentHeader segment)
      throws IOException {
    Path path = archive.segment(segment.sequence());
    ByteBuffer start = archive.readStart(path, SegmentSeal.OFFSET + SegmentSeal.ENCODED_BYTES);
    return SegmentSeal.decode(start.position(SegmentSeal.OFFSET), segment, path);
  }

  /** Returns the seal of a segment in an archive, which must have one. */
  public static SegmentSeal read(LogDirectory archive, SegmentHeader segment) throws IOException {
    SegmentSeal seal = find(archive, segment);
    if (seal == null) {
      Path path = archive.segment(segment.sequence());
      throw new WalCorruptedException(
          "A segment's seal is damaged or missing", path, SegmentSeal.OFFSET, 0);
    }
    return seal;
  }

  /** Returns whether a segment's bytes are as they were when it was sealed. */
  public static boolean matches(LogDirectory archive, SegmentHeader segment, SegmentSeal seal)
      throws IOException {
    Path path = archive.segment(segment.sequence());
    try (DiskFile file = archive.disk().open(path, Disk.Access.READ)) {
      return checksum(path, file, segment, seal.endLsn()) == seal.checksum();
    }
  }

  private static int checksum(Path path, DiskFile file, SegmentHeader segment, long endLsn)
      throws IOException {
    CRC32C crc = new CRC32C();
    ByteBuffer piece = ByteBuffer.allocate(PIECE_BYTES);
    for (long lsn = segment.baseLsn(); lsn < endLsn; lsn += piece.limit()) {
      piece.clear().limit((int) Math.min(PIECE_BYTES, endLsn - lsn));
      if (!file.readFully(piece, segment.offsetOf(lsn))) {
        throw new WalCorruptedException(
            "A segment is cut short", path, file.size(), lsn + piece.position());
      }
      crc.update(piece.flip());
    }
    return (int) crc.getValue();
  }
}
