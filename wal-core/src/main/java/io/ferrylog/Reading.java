package io.ferrylog;

import io.ferrylog.error.WalException;
import io.ferrylog.internal.read.BackwardCursor;
import io.ferrylog.internal.read.ForwardCursor;
import io.ferrylog.internal.read.Lookup;
import io.ferrylog.internal.read.Positions;
import io.ferrylog.internal.read.ReadableLog;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The reading methods that a writable log and a read-only view share. */
final class Reading {
  private Reading() {}

  static boolean isDurable(ReadableLog log, long lsn) {
    return lsn > 0 && lsn < log.endLsn() && !log.chain().isInGap(lsn);
  }

  static WalReader fromStart(ReadableLog log) throws IOException {
    log.checkUsable();
    return new WalReader(ForwardCursor.atStart(log));
  }

  static WalReader forward(ReadableLog log, long fromLsn, long endLsn) throws IOException {
    checkPosition(log, fromLsn, endLsn);
    return new WalReader(ForwardCursor.open(log, fromLsn));
  }

  static WalReader backward(ReadableLog log, long beforeLsn) throws IOException {
    checkPosition(log, beforeLsn, log.endLsn());
    return new WalReader(BackwardCursor.open(log, beforeLsn));
  }

  static ByteBuffer read(ReadableLog log, long lsn) throws IOException {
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
