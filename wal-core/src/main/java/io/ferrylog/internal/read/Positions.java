package io.ferrylog.internal.read;

import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.format.SegmentHeader;
import java.util.HexFormat;

/** Says whether a place between records is still part of the log. */
public final class Positions {
  private Positions() {}

  /**
   * Returns the LSN of the record at a caller's position. A position in a gap counts as the start
   * of the next epoch, since it may be what {@code nextLsn} was before a crash.
   */
  public static long ofCaller(Chain chain, long lsn) throws LsnUnavailableException {
    return ofCursor(chain, chain.backward(lsn));
  }

  /**
   * Returns the LSN of the record at a cursor's position. A cursor stands at the end of a record,
   * so if it is deeper in a gap, what it has read was cut off.
   */
  static long ofCursor(Chain chain, long position) throws LsnUnavailableException {
    long lsn = chain.forward(position);
    if (lsn < chain.firstLsn()) {
      throw truncated(position, chain);
    }
    if (position > chain.endLsn(chain.indexOf(position))) {
      throw inGap(position);
    }
    return lsn;
  }

  /** Throws unless the log has all of an epoch up to a position, or had it until it was freed. */
  static void checkIsOfEpoch(Chain chain, long position, long salt, long endLsn)
      throws LsnUnavailableException {
    if (position > 0 && position <= endLsn && chain.forward(position) < chain.firstLsn()) {
      throw truncated(position, chain);
    }
    SegmentHeader.Parent kept = chain.linkAt(Math.min(position, endLsn));
    if (kept.endLsn() != position || kept.salt() != salt) {
      throw new LsnUnavailableException(
          "This log has no record of epoch "
              + HexFormat.of().toHexDigits(salt)
              + " that ends at LSN "
              + position
              + ". It is of another history, as after a restore, or was lost in a crash or removed by truncateFrom. Whoever has it must go back to a record that this log has");
    }
  }

  static LsnUnavailableException truncated(long lsn, Chain chain) {
    return new LsnUnavailableException(
        "LSN " + lsn + " was truncated; the log now starts at LSN " + chain.firstLsn());
  }

  public static LsnUnavailableException inGap(long lsn) {
    return new LsnUnavailableException(
        "LSN "
            + lsn
            + " names no record of this log: it was removed by truncateFrom, lost in a crash before"
            + " it was durable, or never handed out");
  }

  public static LsnUnavailableException pastEnd(long lsn, long endLsn) {
    return new LsnUnavailableException(
        "There is no record at LSN " + lsn + "; the log ends at LSN " + endLsn);
  }

  static LsnUnavailableException notARecord(long lsn) {
    return new LsnUnavailableException("LSN " + lsn + " is not the start of a record");
  }
}
