package io.ferrylog.internal.stream;

import io.ferrylog.Wal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the entries of one stream lie. It can have holes, as it does during a replay, which meets
 * an old entry's copy after newer entries. For one thread at a time.
 *
 * <p>A list serves better than a tree, whose nodes miss the cache: it shifts only when a run comes
 * or goes before its end, which is once in a run's worth of truncated or moved entries.
 */
final class EntryMap {
  /** In the order of their indexes. */
  private final ArrayList<Run> runs = new ArrayList<>(0);

  /** The last of the runs, which spares an append the search. */
  private @Nullable Run last;

  private long count;
  private long bytes;

  long count() {
    return count;
  }

  /** Returns what the entries take in the log. */
  long bytes() {
    return bytes;
  }

  /** Returns the index after the highest that it has, or 0. */
  long endIndex() {
    return last == null ? 0 : last.nextIndex();
  }

  /** Returns the runs in the order of their indexes, to be read before the next change. */
  List<Run> runs() {
    return runs;
  }

  /** Returns {@link Wal#NO_LSN} if it has no such entry. */
  long lsnOf(long index) {
    if (index >= endIndex()) {
      return Wal.NO_LSN;
    }
    Run run = runs.get(countRunsBefore(index));
    return index < run.firstIndex() ? Wal.NO_LSN : run.cursorAt(index).lsn;
  }

  /** Returns how many runs lie wholly before an index. */
  private int countRunsBefore(long index) {
    if (last == null || index >= last.firstIndex()) {
      return index < endIndex() ? runs.size() - 1 : runs.size();
    }
    int low = 0;
    for (int high = runs.size() - 1; low < high; ) {
      int middle = (low + high) >>> 1;
      if (runs.get(middle).nextIndex() <= index) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Adds an entry, or replaces its place. */
  void put(long index, Place place) {
    if (last != null && last.tryAdd(index, place)) {
      count++;
      bytes += place.bytes();
    } else {
      put(Run.of(index, place));
    }
  }

  /** Adds entries, or replaces their places. It keeps the run. */
  void put(Run run) {
    remove(run.firstIndex(), run.nextIndex());
    int before = countRunsBefore(run.firstIndex());
    if (before == 0 || !runs.get(before - 1).tryAdd(run)) {
      last = before == runs.size() ? run : last;
      runs.add(before, run);
    }
    tally(run, 1);
  }

  /** Removes whatever it has from one index up to another. */
  void remove(long fromIndex, long toIndex) {
    if (fromIndex >= Math.min(toIndex, endIndex())) {
      return;
    }
    int start = countRunsBefore(fromIndex);
    int end = start;
    List<Run> rests = new ArrayList<>(2);
    for (; end < runs.size() && runs.get(end).firstIndex() < toIndex; end++) {
      Run run = runs.get(end);
      tally(run, -1);
      if (run.firstIndex() < fromIndex) {
        rests.add(run.slice(run.firstIndex(), fromIndex));
      }
      if (run.nextIndex() > toIndex) {
        rests.add(run.slice(toIndex, run.nextIndex()));
      }
    }
    for (Run rest : rests) {
      tally(rest, 1);
      if (start < end) {
        runs.set(start++, rest);
      } else {
        runs.add(end, rest);
      }
    }
    if (start < end) {
      runs.subList(start, end).clear();
      if (end - start > runs.size()) {
        runs.trimToSize();
      }
    }
    last = runs.isEmpty() ? null : runs.get(runs.size() - 1);
  }

  private void tally(Run run, int sign) {
    count += sign * (long) run.count();
    bytes += sign * run.bytes();
  }

  /** Returns the lowest index from which it has every entry up to this one. */
  long unbrokenFrom(long toIndex) {
    long index = toIndex;
    for (int i = runs.size() - 1; i >= 0; i--) {
      if (runs.get(i).nextIndex() == index) {
        index = runs.get(i).firstIndex();
      }
    }
    return index;
  }
}
