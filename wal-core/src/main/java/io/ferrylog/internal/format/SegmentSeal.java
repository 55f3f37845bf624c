package io.ferrylog.internal.format;

import io.ferrylog.error.WalIncompatibleException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The second sector of a segment that has been offered to the archive. In a log, the next header
 * says where a segment ends. The newest segment of an archive has no next header, so without a seal
 * a cut or a damaged length would pass for its end.
 *
 * <pre>
 *   0  envelope "FERRYEND", 512 bytes long
 *  24  sequence   32  salt   40  end LSN   48  CRC32C of the log's bytes from base to end, 4 bytes
 *  52  1 if it is known what was removed after the end, 4 bytes   56  what was removed
 * </pre>
 *
 * @param removed null if version 1.0.0 wrote the seal or the next header
 */
public record SegmentSeal(
    long sequence, long salt, long endLsn, int checksum, @Nullable List<RemovedRange> removed) {
  public static final int OFFSET = SegmentHeader.ENCODED_BYTES;
  public static final int ENCODED_BYTES = 512;

  private static final Envelope ENVELOPE = new Envelope("FERRYEND", ENCODED_BYTES);

  public ByteBuffer encode() {
    ByteBuffer bytes = ENVELOPE.begin();
    bytes.putLong(sequence).putLong(salt).putLong(endLsn).putInt(checksum);
    if (removed != null) {
      RemovedRange.putAll(removed, bytes.putInt(1));
    }
    return ENVELOPE.finish(bytes);
  }

  /** Returns the seal in {@code source}, or null if there is no valid one for this segment. */
  public static @Nullable SegmentSeal decode(ByteBuffer source, SegmentHeader segment, Path file)
      throws WalIncompatibleException {
    ByteBuffer body = ENVELOPE.open(source, file);
    if (body == null) {
      return null;
    }
    SegmentSeal seal =
        new SegmentSeal(
            body.getLong(),
            body.getLong(),
            body.getLong(),
            body.getInt(),
            body.getInt() == 0 ? null : RemovedRange.getAll(body, RemovedRange.MAX_COUNT));
    return seal.isFor(segment) ? seal : null;
  }

  private boolean isFor(SegmentHeader segment) {
    return sequence == segment.sequence()
        && salt == segment.salt()
        && endLsn > segment.baseLsn()
        && endLsn <= segment.fullLsn();
  }
}
