package io.ferrylog.bench.turns;

import java.nio.file.Path;

/**
 * A build of wal-core with its options, or a bare file for scale.
 *
 * @param classes a jar or a class folder
 * @param settings written {@code key=value,key=value}; of a bare variant, its {@link BareMode}
 */
record Variant(String build, Path classes, String settings) {
  /** The name of every bare variant, which no build may have. */
  static final String BARE = "bare";

  boolean isBare() {
    return build.equals(BARE);
  }

  boolean plays(Load load) {
    return !isBare() || load.hasBareForm();
  }

  String label() {
    return settings.isEmpty() ? build : build + ":" + settings;
  }
}
