package io.ferrylog.model;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;

/** Counts what the trials have done, to show that they reach what they are meant to. */
final class Tally {
  static final String CRASH_STATE = "crash state checked";

  private final Map<String, Long> counts = new ConcurrentSkipListMap<>();

  void add(String event) {
    counts.merge(event, 1L, Long::sum);
  }

  long count(String event) {
    return counts.getOrDefault(event, 0L);
  }

  Set<String> events() {
    return counts.keySet();
  }

  @Override
  public String toString() {
    return counts.toString();
  }
}
