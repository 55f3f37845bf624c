package io.ferrylog.internal.read;

import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.error.WalException;
import io.ferrylog.internal.directory.Chain;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The reading methods that a writable log and a read-only view share. */
public final class Reads {
  private Reads() {}

  public static boolean isDurable(ReadableLog log, long lsn) {
    return lsn > 0 && lsn < log.endLsn() && !log.chain().isInGap(lsn);
  }

  public static Cursor fromStart(ReadableLog log) throws IOException {
    log.checkUsable();
    return ForwardCursor.atStart(log);
  }

  public static Cursor forward(ReadableLog log, long fromLsn, long endLsn) throws IOException {
    checkPosition(log, fromLsn, endLsn);
    return ForwardCursor.open(log, fromLsn);
  }

  /**
   * Returns a forward cursor, if the log has the record of this epoch that ends at the position.
   */
  public static Cursor resume(ReadableLog log, long position, long epoch, long endLsn)
      throws IOException {
    log.checkUsable();
    Positions.checkIsOfEpoch(log.chain(), position, epoch, endLsn);
    // A cursor would notice a later cut, but not one between the check and its opening.
    Cursor cursor = forward(log, position, endLsn);
    try {
      Positions.checkIsOfEpoch(log.chain(), position, epoch, endLsn);
      return cursor;
    } catch (LsnUnavailableException e) {
      cursor.close();
      throw e;
    }
  }

  public static long epochOf(ReadableLog log, long lsn, long endLsn) throws WalException {
    checkPosition(log, lsn, endLsn);
    Chain chain = log.chain();
    if (lsn == endLsn) {
      throw Positions.pastEnd(lsn, endLsn);
    }
    if (chain.isInGap(lsn)) {
      throw Positions.inGap(lsn);
    }
    if (chain.indexOf(lsn) < 0) {
      throw Positions.truncated(lsn, chain);
    }
    return chain.segmentAt(lsn).salt();
  }

  public static Cursor backward(ReadableLog log, long beforeLsn) throws IOException {
    checkPosition(log, beforeLsn, log.endLsn());
    return BackwardCursor.open(log, beforeLsn);
  }

  public static ByteBuffer read(ReadableLog log, long lsn) throws IOException {
    checkPosition(log, lsn, log.endLsn());
    return Lookup.read(log, lsn);
  }

  private static void checkPosition(ReadableLog log, long lsn, long endLsn) throws WalException {
    if (lsn < 0) {
      throw new IllegalArgumentException("An LSN is never negative, but got " + lsn);
    }
    log.checkUsable();
    if (lsn > endLsn) {
      throw Positions.pastEnd(lsn, endLsn);
    }
  }
}
