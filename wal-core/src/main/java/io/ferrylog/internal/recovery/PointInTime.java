package io.ferrylog.internal.recovery;

import io.ferrylog.internal.archive.History;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.directory.Seals;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.format.TimeTable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a history stood at a time of day, as far as its segments' {@link TimeTable}s tell.
 *
 * @param lsn all below it was durable by then; 0 if that is known of no record
 * @param granularityMillis whatever else was durable had been so for at most this long
 */
record PointInTime(long lsn, long granularityMillis) {
  static PointInTime find(LogDirectory archive, List<History.Part> parts, long millis)
      throws IOException {
    long lsn = 0;
    // No record after lsn was durable before this. The force of a span's last bytes may have
    // covered later ones, so it is the span's first time.
    long knownMillis = 0;
    boolean unknownFollows = false;
    History.Part previous = null;
    for (History.Part part : parts) {
      TimeTable times =
          part.segment().isFromBackup()
              ? TimeTable.forSegment()
              : Seals.readTimes(archive, part.header());
      unknownFollows |= part.followsHole() || mayHaveDropped(previous, part, millis);
      previous = part;
      long spanStartLsn = part.header().baseLsn();
      for (int span = 0; span < times.size() && spanStartLsn < part.endLsn(); span++) {
        long firstMillis = times.firstMillis(span);
        if (times.lastMillis(span) > millis) {
          if (firstMillis > millis) {
            return new PointInTime(lsn, unknownFollows ? millis + 1 - knownMillis : 0);
          }
          // Records without times came before this span's, and so before the point.
          long beforeLsn = firstMillis > 0 && unknownFollows ? spanStartLsn : lsn;
          return new PointInTime(beforeLsn, millis + 1 - Math.max(firstMillis, knownMillis));
        }
        spanStartLsn = Math.min(times.endLsn(span), part.endLsn());
        lsn = spanStartLsn;
        knownMillis = firstMillis;
        unknownFollows = false;
      }
      unknownFollows |= spanStartLsn < part.endLsn();
    }
    // The log may have had more than its archive.
    return new PointInTime(lsn, millis + 1 - knownMillis);
  }

  /**
   * Returns whether the log may have had records at that time which a later epoch left behind: by a
   * cut, or by a restore, backup or salvage, each of which skips an epoch's number.
   */
  private static boolean mayHaveDropped(
      History.@Nullable Part previous, History.Part part, long millis) {
    SegmentHeader header = part.header();
    boolean goesStraightOn =
        previous != null
            && header.epoch() <= previous.header().epoch() + 1
            && header.beginning().removed().isEmpty()
            && previous.endLsn() == previous.segment().endLsn();
    return !goesStraightOn && header.beginning().millis() > millis;
  }
}
