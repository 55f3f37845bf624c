package io.ferrylog.jraft;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.storage.LogStorage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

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
    return new Contents(firstIndex, entries);
  }

  long nextIndex() {
    return firstIndex + entries.size();
  }

  Contents plus(List<LogEntry> more) {
    return new Contents(firstIndex, Stream.concat(entries.stream(), more.stream()).toList());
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
