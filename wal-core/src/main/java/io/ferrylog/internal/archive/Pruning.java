package io.ferrylog.internal.archive;

import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.internal.directory.LogDirectory;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Removes the files of an archive that end before an LSN, in every history. What is left can roll
 * forward any backup that reaches that LSN.
 *
 * @param doomed oldest first, so that an interrupted job leaves no hole
 */
public record Pruning(LogDirectory archive, List<ArchivedSegment> doomed) {
  /**
   * Chooses the files, and refuses if the history that matters ends before the LSN.
   *
   * @param epoch names that history; if null, all matter
   */
  public static Pruning plan(Catalog catalog, long lsn, @Nullable Long epoch) throws IOException {
    catalog.checkHoldsOneLog();
    List<History> all = catalog.histories();
    List<History> live = Choice.preferLive(all);
    for (History history :
        epoch == null ? live : List.of(Choice.only(catalog, Choice.named(catalog, all, epoch)))) {
      if (history.endLsn() < lsn) {
        throw new LsnUnavailableException(
            "Nothing would be left of history "
                + history
                + ", which ends before LSN "
                + lsn
                + (epoch == null && live.size() > 1
                    ? ". If so meant, name the one to keep, with --history"
                    : ""));
      }
    }
    return new Pruning(
        catalog.directory(),
        catalog.segments().stream()
            .filter(segment -> segment.endLsn() < lsn)
            .sorted(Comparator.comparingLong(ArchivedSegment::endLsn))
            .toList());
  }

  public void apply() throws IOException {
    for (ArchivedSegment segment : doomed) {
      archive.disk().delete(segment.file());
    }
    archive.sync();
  }
}
