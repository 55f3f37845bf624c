package io.ferrylog.internal.recovery;

import io.ferrylog.internal.format.ControlState;
import io.ferrylog.internal.segment.Chain;
import io.ferrylog.internal.segment.LogDirectory;
import io.ferrylog.internal.segment.SegmentStore;
import io.ferrylog.internal.support.LogContext;
import java.io.IOException;

/** A log as it stood at one moment, whose files are kept from removal while it is copied. */
public record Backup(ControlState state, Chain chain, long durableLsn) {
  /** Takes the moment, on the thread that removes files. The caller ends the store's backup. */
  public static Backup begin(SegmentStore store, LogContext context) {
    store.retention().beginBackup();
    long durableLsn = context.durableLsn(); // before the chain, which must cover it
    return new Backup(store.state(), store.chain(), durableLsn);
  }

  /** Returns where the copied records end. */
  public long copy(LogDirectory from, LogDirectory to) throws IOException {
    new ClosedLog(chain, durableLsn, state, chain.head().sequence(), durableLsn).copy(from, to);
    return durableLsn;
  }
}
