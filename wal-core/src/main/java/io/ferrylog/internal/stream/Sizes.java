package io.ferrylog.internal.stream;

import io.ferrylog.Compression;
import io.ferrylog.WalOptions;
import io.ferrylog.error.RecordTooLargeException;

/**
 * The amounts that streams work in. They follow the log's segments and its cap.
 *
 * @param headroomBytes enough for the live entries of a whole segment, since a full disk gets no
 *     space back before all of those have moved, and for truncations besides
 * @param worthBytes the least garbage that is worth a pass while there is room
 * @param youngBytes how much of the log's end is left in place while there is room, since most of
 *     what is there dies by itself
 * @param stepBytes about how much is copied before its originals are freed
 * @param saveBytes how far the log grows, at least, before the index is saved again
 * @param ordinaryBytes what the cap leaves for entries
 * @param maxPayloadBytes of an entry, or of a batch's entries together
 * @param isPacked whether new records are compressed or encrypted, and so take another size
 */
record Sizes(
    long headroomBytes,
    long worthBytes,
    long youngBytes,
    long stepBytes,
    long saveBytes,
    long ordinaryBytes,
    int maxPayloadBytes,
    boolean isPacked) {
  /** The log's own limit on a record, which has a header besides an entry's payload. */
  static final int MAX_RECORD_BYTES = 128 << 20;

  private static final long MIN_CAP_BYTES = 64 << 10;
  private static final long MAX_OWN_HEADROOM_BYTES = 320 << 20;

  static Sizes of(WalOptions options) {
    long segment = options.segmentBytes();
    long cap = options.maxLogBytes();
    if (cap < MIN_CAP_BYTES) {
      throw new IllegalArgumentException(
          "Streams need maxLogBytes of at least 64 KiB, not " + cap + " bytes");
    }
    long headroom =
        Math.max(
            options.headroomBytes(), least(segment + segment / 4, cap / 4, MAX_OWN_HEADROOM_BYTES));
    return new Sizes(
        headroom,
        least(segment / 2, cap / 16, 4 << 20),
        least(segment, cap / 8, 16 << 20),
        least(segment / 2, headroom / 4, 4 << 20),
        least(segment, cap / 4, 16 << 20),
        cap - headroom,
        Math.min(options.maxRecordBytes(), MAX_RECORD_BYTES - 64),
        options.compression() != Compression.NONE || options.encryption().isPresent());
  }

  private static long least(long first, long second, long third) {
    return Math.min(first, Math.min(second, third));
  }

  /** Returns the options for the log under the streams. */
  WalOptions applyTo(WalOptions options) {
    return options.toBuilder()
        .headroomBytes(headroomBytes)
        .maxRecordBytes(MAX_RECORD_BYTES)
        .build();
  }

  void checkPayload(String what, long bytes) throws RecordTooLargeException {
    if (bytes > maxPayloadBytes) {
      throw new RecordTooLargeException(
          what
              + " of "
              + bytes
              + " bytes is over the limit of "
              + maxPayloadBytes
              + " (maxRecordBytes)");
    }
  }
}
