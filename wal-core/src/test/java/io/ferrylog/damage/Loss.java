package io.ferrylog.damage;

import io.ferrylog.Logs;
import io.ferrylog.format.Contents.Entry;
import io.ferrylog.format.LogFiles;
import io.ferrylog.format.Script;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.simulation.StoredFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** Works out from the layout alone what a damage costs a closed log. */
final class Loss {
  /** The damage touches nothing that is needed, or that has no second copy. */
  static final long NONE = Long.MAX_VALUE;

  /** The log cannot be opened, though every record is whole. */
  static final long CONTROL_FILE = Long.MAX_VALUE - 1;

  private Loss() {}

  /** Returns the LSN of the first byte that is lost, or one of the constants. */
  static long firstLsn(Script.Result log, Damage damage) throws IOException {
    boolean isCut = damage.mask() == Damage.CUT;
    if (damage.file().endsWith(LogFiles.CONTROL)) {
      return isCut ? CONTROL_FILE : NONE;
    }
    ByteBuffer bytes = ByteBuffer.wrap(StoredFiles.of(log.disk()).read(damage.file()));
    SegmentHeader segment = SegmentHeader.decode(bytes, damage.file());
    if (segment == null || !damage.file().equals(segmentFile(segment))) {
      return NONE;
    }
    if (damage.offset() < SegmentHeader.ENCODED_BYTES) {
      return segment.baseLsn();
    }
    long lsn = segment.baseLsn() + damage.offset() - SegmentHeader.DATA_OFFSET;
    long fromLsn = Math.max(lsn, segment.baseLsn());
    long toLsn = isCut ? segment.fullLsn() : lsn + 1;
    Map.Entry<Long, Long> frame = log.frames().lowerEntry(toLsn);
    return fromLsn < toLsn && frame != null && frame.getValue() > fromLsn ? fromLsn : NONE;
  }

  /** Returns the whole batches that end at or before an LSN. */
  static List<Entry> recordsBefore(Script.Result log, long lsn) {
    List<Entry> records = log.contents().records();
    int count = records.size();
    while (count > 0
        && (log.frames().get(records.get(count - 1).lsn()) > lsn
            || !records.get(count - 1).endsBatch())) {
      count--;
    }
    return records.subList(0, count);
  }

  private static Path segmentFile(SegmentHeader segment) {
    return Logs.DIRECTORY.resolve(HexFormat.of().toHexDigits(segment.sequence()) + ".wal");
  }
}
