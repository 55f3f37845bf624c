package io.ferrylog.bench.turns;

import java.nio.file.Path;

/**
 * A build of wal-core with its options.
 *
 * @param classes a jar or a class folder
 * @param settings written {@code key=value,key=value}
 */
record Variant(String build, Path classes, String settings) {
  String label() {
    return settings.isEmpty() ? build : build + ":" + settings;
  }
}
