package io.ferrylog.examples.raftkv.store;

import static java.lang.Long.parseLong;

import java.util.stream.Stream;

/**
 * What a node says of itself.
 *
 * @param firstIndex where its log storage starts
 * @param lastIndex where its log storage ends, or 0 if that is empty
 * @param appliedIndex the last entry that its copy of the data includes
 * @param recoveredIndex where its own files ended when the process started
 * @param installedIndex the end of the last snapshot that a leader sent to this process, or 0
 */
public record NodeStatus(
    boolean leader,
    long firstIndex,
    long lastIndex,
    long appliedIndex,
    long recoveredIndex,
    long installedIndex) {

  String[] toFields() {
    return Stream.of(leader, firstIndex, lastIndex, appliedIndex, recoveredIndex, installedIndex)
        .map(String::valueOf)
        .toArray(String[]::new);
  }

  static NodeStatus fromFields(String[] fields) {
    return new NodeStatus(
        Boolean.parseBoolean(fields[0]),
        parseLong(fields[1]),
        parseLong(fields[2]),
        parseLong(fields[3]),
        parseLong(fields[4]),
        parseLong(fields[5]));
  }
}
