package io.ferrylog.bench.turns;

import java.util.List;
import java.util.Locale;

/** A case: what a log is asked to do, and by how many threads. */
public record Load(String name, Kind kind, int threads) {
  /** The operation. Every log that is written is recycled, except that of {@link #GROWING}. */
  public enum Kind {
    APPEND,
    GROWING,
    COMMIT,
    PIPELINED,
    REPLAY
  }

  static final List<Load> ALL =
      List.of(
          new Load("append-1", Kind.APPEND, 1),
          new Load("append-16", Kind.APPEND, 16),
          new Load("growing-1", Kind.GROWING, 1),
          new Load("growing-16", Kind.GROWING, 16),
          new Load("commit-1", Kind.COMMIT, 1),
          new Load("commit-8", Kind.COMMIT, 8),
          new Load("commit-64", Kind.COMMIT, 64),
          new Load("pipelined", Kind.PIPELINED, 1),
          new Load("replay", Kind.REPLAY, 1));

  /** The cases that have one of these names or kinds; all of them if there is no name. */
  static List<Load> select(List<String> names) {
    for (String name : names) {
      if (ALL.stream().noneMatch(load -> load.answersTo(name))) {
        throw new IllegalArgumentException(
            "no case is called " + name + "; there are " + ALL.stream().map(Load::name).toList());
      }
    }
    return ALL.stream()
        .filter(load -> names.isEmpty() || names.stream().anyMatch(load::answersTo))
        .toList();
  }

  private boolean answersTo(String word) {
    return word.equals(name) || word.equals(kind.name().toLowerCase(Locale.ROOT));
  }
}
