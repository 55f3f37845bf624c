package io.ferrylog.internal.segment;

import io.ferrylog.internal.format.ControlState;
import io.ferrylog.internal.format.ControlState.Claims;
import io.ferrylog.internal.format.ControlState.Start;
import io.ferrylog.internal.format.SegmentHeader;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Decides where the log starts. Records are kept for the application and for its holds; files are
 * also kept for the archive and for backups. Thread-safe.
 */
public final class Retention {
  private final boolean archives;
  private final AtomicInteger backups = new AtomicInteger();
  private volatile long archivedSequence;

  Retention(boolean archives, long archivedSequence) {
    this.archives = archives;
    this.archivedSequence = archivedSequence;
  }

  /** Keeps every file until {@link #endBackup}. Called on the thread that removes files. */
  public void beginBackup() {
    backups.incrementAndGet();
  }

  public void endBackup() {
    backups.decrementAndGet();
  }

  void archived(SegmentHeader segment) {
    archivedSequence = segment.sequence();
  }

  /** Returns the oldest finished segment that the archive still has to take. */
  @Nullable SegmentHeader awaitingArchive(Chain chain, long durableLsn) {
    int index = chain.countThrough(archivedSequence);
    return archives && chain.isFinished(index, durableLsn) ? chain.segments().get(index) : null;
  }

  /** Returns where the log may start, given these claims. */
  Start startFor(Claims claims, Chain chain, long durableLsn) {
    long firstLsn = Math.max(chain.startLsn(), claims.neededLsn());
    long archived = archivedSequence;
    int index = 0;
    while (backups.get() == 0
        && chain.endLsn(index) <= firstLsn
        && chain.isFinished(index, durableLsn)
        && (!archives || chain.segments().get(index).sequence() <= archived)) {
      index++;
    }
    return new Start(firstLsn, chain.segments().get(index).sequence(), archived);
  }

  /** Returns how many bytes of frames are kept, of those before {@code endLsn}. */
  public long retainedBytes(Chain chain, long durableLsn, long endLsn) {
    SegmentHeader unarchived = awaitingArchive(chain, durableLsn);
    long fromLsn = unarchived == null ? Long.MAX_VALUE : unarchived.baseLsn();
    return chain.bytesBetween(Math.min(fromLsn, chain.firstLsn()), endLsn);
  }

  /** Names what keeps the oldest of the retained bytes. */
  public String retainedBy(ControlState state, Chain chain, long durableLsn) {
    SegmentHeader unarchived = awaitingArchive(chain, durableLsn);
    if (unarchived != null && unarchived.baseLsn() < chain.firstLsn()) {
      return "archive";
    }
    if (backups.get() > 0) {
      return "backup";
    }
    Claims claims = state.claims();
    return claims.holds().entrySet().stream()
        .min(Map.Entry.comparingByValue())
        .filter(hold -> hold.getValue() < claims.releasedLsn())
        .map(hold -> "hold " + hold.getKey())
        .orElse(claims.redoLsn() != 0 ? "checkpoint" : "application");
  }
}
