package io.ferrylog.jraft;

import io.ferrylog.Wal;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Maps the Raft indexes from {@code firstIndex} up to {@code nextIndex} to their LSNs, in a little
 * over four bytes an entry. Any thread may call any method.
 *
 * <p>Consecutive entries form a run, which holds one LSN and each entry's distance from it. A run
 * ends when it is full, or when a distance outgrows an {@code int}, as it can after large entries
 * and in the gap that Ferrylog leaves when it reopens or truncates.
 */
final class LsnIndex {
  private static final int RUN_ENTRIES = 1024;

  private static final class Run {
    final long baseLsn;
    final int[] distances = new int[RUN_ENTRIES];

    Run(long baseLsn) {
      this.baseLsn = baseLsn;
    }
  }

  /** Keyed by the index of each run's first entry, which may lie below {@code firstIndex}. */
  private final NavigableMap<Long, Run> runs = new TreeMap<>();

  private long firstIndex;
  private long nextIndex;

  LsnIndex(long firstIndex) {
    this.firstIndex = firstIndex;
    this.nextIndex = firstIndex;
  }

  synchronized long firstIndex() {
    return firstIndex;
  }

  synchronized long nextIndex() {
    return nextIndex;
  }

  /** Returns the last index, or 0 if there is no entry. */
  synchronized long lastIndex() {
    return nextIndex == firstIndex ? 0 : nextIndex - 1;
  }

  /** Returns the LSN of that entry, or {@link Wal#NO_LSN} if there is none. */
  synchronized long lsnOf(long index) {
    Map.Entry<Long, Run> run = runs.floorEntry(index);
    if (run == null || index < firstIndex || index >= nextIndex) {
      return Wal.NO_LSN;
    }
    return run.getValue().baseLsn + run.getValue().distances[(int) (index - run.getKey())];
  }

  /** Maps {@code nextIndex} to an LSN, which is above all that came before. */
  synchronized void add(long lsn) {
    Map.Entry<Long, Run> last = runs.lastEntry();
    if (last == null
        || nextIndex - last.getKey() == RUN_ENTRIES
        || lsn - last.getValue().baseLsn > Integer.MAX_VALUE) {
      runs.put(nextIndex, new Run(lsn));
    } else {
      Run run = last.getValue();
      run.distances[(int) (nextIndex - last.getKey())] = (int) (lsn - run.baseLsn);
    }
    nextIndex++;
  }

  /** Forgets the entries below an index, which must have an entry. */
  synchronized void dropBefore(long index) {
    runs.headMap(runs.floorKey(index)).clear();
    firstIndex = index;
  }

  /** Forgets an entry and all after it. */
  synchronized void dropFrom(long index) {
    runs.tailMap(index).clear();
    nextIndex = index;
  }

  /** Forgets every entry. The next one added gets this index. */
  synchronized void restartAt(long index) {
    runs.clear();
    firstIndex = index;
    nextIndex = index;
  }
}
