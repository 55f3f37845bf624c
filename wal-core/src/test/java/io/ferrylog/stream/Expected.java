package io.ferrylog.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** What a stream should hold, as {@link Payloads} numbers. Immutable. */
record Expected(long firstIndex, List<Long> entries, long metadata) {
  static final Expected NEW = new Expected(1, List.of(), Payloads.EMPTY);

  static Expected in(WalStream stream) throws IOException {
    List<Long> entries = new ArrayList<>();
    try (StreamReader reader = stream.reader()) {
      while (reader.next()) {
        entries.add(Payloads.tokenOf(reader.payload()));
      }
    }
    assertThat(stream.firstIndex() + entries.size()).isEqualTo(stream.nextIndex());
    assertThat(stream.durableIndex()).isEqualTo(stream.nextIndex() - 1);
    return new Expected(stream.firstIndex(), entries, Payloads.tokenOf(stream.metadata()));
  }

  /** Returns what all streams hold, whose changes must be durable. */
  static SortedMap<String, Expected> in(WalStreams streams) throws IOException {
    SortedMap<String, Expected> all = new TreeMap<>();
    for (String name : streams.names()) {
      all.put(name, in(streams.stream(name)));
    }
    return all;
  }

  long nextIndex() {
    return firstIndex + entries.size();
  }

  long entry(long index) {
    return entries.get((int) (index - firstIndex));
  }

  Expected with(long entry) {
    List<Long> more = new ArrayList<>(entries);
    more.add(entry);
    return new Expected(firstIndex, more, metadata);
  }

  Expected between(long fromIndex, long toIndex) {
    List<Long> kept = entries.subList((int) (fromIndex - firstIndex), (int) (toIndex - firstIndex));
    return new Expected(fromIndex, List.copyOf(kept), metadata);
  }

  Expected resetTo(long index) {
    return new Expected(index, List.of(), metadata);
  }

  Expected withMetadata(long value) {
    return new Expected(firstIndex, entries, value);
  }

  @Override
  public String toString() {
    return "[" + firstIndex + ", " + nextIndex() + ") #" + entries.hashCode() + " " + metadata;
  }
}
