package io.ferrylog.examples.raftkv.store;

/**
 * A node's Raft term in one group.
 *
 * @param recovered what its own files said when the process started
 */
public record Terms(long current, long recovered) {
  String[] toFields() {
    return new String[] {Long.toString(current), Long.toString(recovered)};
  }

  static Terms fromFields(String[] fields) {
    return new Terms(Long.parseLong(fields[0]), Long.parseLong(fields[1]));
  }
}
