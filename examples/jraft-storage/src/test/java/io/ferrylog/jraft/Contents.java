package io.ferrylog.jraft;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.storage.LogStorage;
import java.util.ArrayList;
import java.util.List;

/** All that a Raft log holds, as a value. Its changes say what each operation should leave. */
record Contents(long firstIndex, List<LogEntry> entries) {
  static Contents emptyAt(long firstIndex) {
    return new Contents(firstIndex, List.of());
  }

  static Contents of(LogStorage storage) {
    long firstIndex = storage.getFirstLogIndex();
    long lastIndex = storage.getLastLogIndex();
    List<LogEntry> entries = new ArrayList<>();
    for (long index = firstIndex; index <= lastIndex; index++) {
      entries.add(storage.getEntry(index));
    }
    if (lastIndex == 0 && storage.getEntry(0) == null) {
      entries.clear(); // The last index of an empty log is 0 too.
    }
    return new Contents(firstIndex, entries);
  }

  long nextIndex() {
    return firstIndex + entries.size();
  }

  /** Puts each entry at its index, which is at most the next one. */
  Contents with(List<LogEntry> more) {
    List<LogEntry> all = new ArrayList<>(entries);
    for (LogEntry entry : more) {
      int offset = (int) (entry.getId().getIndex() - firstIndex);
      if (offset == all.size()) {
        all.add(entry);
      } else {
        all.set(offset, entry);
      }
    }
    return new Contents(firstIndex, all);
  }

  LogEntry get(long index) {
    return entries.get((int) (index - firstIndex));
  }

  Contents from(long index) {
    return new Contents(index, entries.stream().skip(index - firstIndex).toList());
  }

  Contents through(long index) {
    return new Contents(firstIndex, entries.stream().limit(index + 1 - firstIndex).toList());
  }

  @Override
  public String toString() {
    return "entries [" + firstIndex + ", " + nextIndex() + ") with hash " + entries.hashCode();
  }
}
