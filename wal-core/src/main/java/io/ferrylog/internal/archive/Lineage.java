package io.ferrylog.internal.archive;

import io.ferrylog.internal.format.RemovedRange;
import io.ferrylog.internal.format.SegmentHeader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Links the archived segments of one log, and finds where its histories end. */
final class Lineage {
  private final List<ArchivedSegment> files;
  private final List<Link> links = new ArrayList<>();
  private final Map<Long, NavigableMap<Long, Link>> bySaltAndBase = new HashMap<>();
  private final NavigableMap<Long, Link> byEnd = new TreeMap<>();

  /** Of equal files, the first counts. */
  Lineage(List<ArchivedSegment> files) {
    this.files = files;
    List<ArchivedSegment> bestFirst = new ArrayList<>(files);
    bestFirst.sort(
        Comparator.comparingLong(ArchivedSegment::baseLsn)
            .thenComparingLong(file -> -file.endLsn())
            .thenComparing(file -> file.seal() == null));
    for (ArchivedSegment file : bestFirst) {
      NavigableMap<Long, Link> epoch =
          bySaltAndBase.computeIfAbsent(file.header().salt(), salt -> new TreeMap<>());
      if (!epoch.containsKey(file.baseLsn())) {
        Link link = new Link(file, findBefore(file.header().parent()));
        epoch.put(file.baseLsn(), link);
        byEnd.put(file.endLsn(), link);
        links.add(link);
      }
    }
  }

  /**
   * Without the parent, any older segment makes a hole. The archive may well have started with this
   * segment only if there is none.
   */
  private @Nullable Link findBefore(SegmentHeader.Parent parent) {
    NavigableMap<Long, Link> epoch = bySaltAndBase.get(parent.salt());
    Map.Entry<Long, Link> found = epoch == null ? null : epoch.lowerEntry(parent.endLsn());
    found = found != null ? found : byEnd.floorEntry(parent.endLsn());
    return found == null ? null : found.getValue();
  }

  List<History> histories() {
    List<RemovedRange> removed = new ArrayList<>();
    List<SegmentHeader> unexplained = new ArrayList<>();
    for (ArchivedSegment file : files) {
      SegmentHeader header = file.header();
      removed.addAll(header.beginning().removed());
      // A shorter copy is no history's end, so its note alone would leave none that lives.
      if (!hasLongerCopy(file)) {
        removed.addAll(file.removedAfter());
      }
      if (!header.beginning().isKnown() && header.parent().salt() != header.salt()) {
        unexplained.add(header);
      }
    }
    List<History> histories = new ArrayList<>();
    for (Link link : links) {
      if (!link.isContinued) {
        ArchivedSegment last = link.segment;
        boolean wasRemoved =
            link.isCutOff
                || removed.stream().anyMatch(last::endsIn)
                || unexplained.stream().anyMatch(start -> mayHaveRemoved(start, last));
        histories.add(new History(link, wasRemoved));
      }
    }
    return histories;
  }

  private boolean hasLongerCopy(ArchivedSegment file) {
    NavigableMap<Long, Link> epoch = bySaltAndBase.get(file.header().salt());
    Link link = epoch == null ? null : epoch.get(file.baseLsn());
    return link != null && link.segment.endLsn() > file.endLsn();
  }

  /**
   * Version 1.0.0 did not note what an epoch removed. As it did itself, we take an epoch of its
   * making to have replaced any branch that lies wholly before it.
   */
  private static boolean mayHaveRemoved(SegmentHeader start, ArchivedSegment last) {
    return !last.header().beginning().isKnown()
        && last.header().epoch() < start.epoch()
        && last.header().sequence() < start.sequence()
        && last.endLsn() <= start.baseLsn();
  }
}
