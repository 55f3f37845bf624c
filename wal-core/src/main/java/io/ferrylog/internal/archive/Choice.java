package io.ferrylog.internal.archive;

import io.ferrylog.error.AmbiguousHistoryException;
import io.ferrylog.error.LsnUnavailableException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Picks one of an archive's histories, or names them and asks. */
public final class Choice {
  private static final int MAX_NAMED = 10;

  private Choice() {}

  /** Leaves out those that were removed, unless that is all of them. */
  public static List<History> preferLive(List<History> histories) {
    List<History> live = histories.stream().filter(history -> !history.wasRemoved()).toList();
    return live.isEmpty() ? histories : live;
  }

  /** Returns the one that the log was left with. There must be at least one. */
  public static History only(Catalog catalog, List<History> histories)
      throws AmbiguousHistoryException {
    List<History> live = preferLive(histories);
    if (live.size() > 1) {
      throw ask(catalog, live);
    }
    return live.get(0);
  }

  /**
   * Returns the live history that ends in an epoch, or else all that have it: a name that was noted
   * earlier must not lead to a branch that has been removed since.
   */
  public static List<History> named(Catalog catalog, List<History> histories, long epoch)
      throws LsnUnavailableException {
    Optional<History> ending =
        histories.stream()
            .filter(history -> history.id() == epoch && !history.wasRemoved())
            .max(Comparator.comparingLong(History::endLsn));
    if (ending.isPresent()) {
      return List.of(ending.get());
    }
    List<History> later = histories.stream().filter(history -> history.hasEpoch(epoch)).toList();
    if (later.isEmpty()) {
      throw new LsnUnavailableException(
          "History "
              + History.nameOf(epoch)
              + " is none of those that can be taken from "
              + catalog.directory().path()
              + ": "
              + describe(preferLive(histories)));
    }
    return later;
  }

  /** Returns one that has an LSN, provided that all which do agree up to there; or null. */
  public static @Nullable History holding(Catalog catalog, List<History> histories, long lsn)
      throws AmbiguousHistoryException {
    List<History> holders =
        preferLive(histories.stream().filter(history -> history.partAt(lsn) != null).toList());
    long epochs =
        holders.stream()
            .map(history -> Objects.requireNonNull(history.partAt(lsn)).header().salt())
            .distinct()
            .count();
    if (epochs > 1) {
      throw ask(catalog, holders);
    }
    return holders.isEmpty() ? null : holders.get(holders.size() - 1);
  }

  private static AmbiguousHistoryException ask(Catalog catalog, List<History> histories) {
    return new AmbiguousHistoryException(
        "The archive in "
            + catalog.directory().path()
            + " has "
            + histories.size()
            + " histories: "
            + describe(histories)
            + ". Name the one to follow",
        histories.stream().map(History::id).toList());
  }

  /** Names them for a person to choose by. */
  public static String describe(List<History> histories) {
    return histories.stream()
            .limit(MAX_NAMED)
            .map(History::toString)
            .collect(Collectors.joining(", "))
        + (histories.size() > MAX_NAMED ? " and more" : "");
  }
}
