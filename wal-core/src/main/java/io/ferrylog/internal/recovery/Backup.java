package io.ferrylog.internal.recovery;

import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.store.Request;
import java.io.IOException;

/** Copies a log as it stood at one moment. Its files must be kept from removal meanwhile. */
public final class Backup {
  private Backup() {}

  /** Returns where the copied records end. */
  public static long copy(Request.Moment moment, LogDirectory from, LogDirectory to)
      throws IOException {
    Chain chain = moment.chain();
    long endLsn = moment.durableLsn();
    new ClosedLog(chain, endLsn, moment.state(), chain.head().sequence(), endLsn).copy(from, to);
    return endLsn;
  }
}
