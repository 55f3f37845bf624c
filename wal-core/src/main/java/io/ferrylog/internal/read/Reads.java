package io.ferrylog.internal.read;

import io.ferrylog.error.WalException;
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
