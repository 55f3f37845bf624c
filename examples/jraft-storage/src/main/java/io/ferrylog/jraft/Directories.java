package io.ferrylog.jraft;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A node's directories. */
final class Directories {
  private Directories() {}

  /** Returns the directory that an option of the node names. */
  static Path named(@Nullable String uri, String option) {
    if (uri == null || uri.isBlank()) {
      throw new IllegalArgumentException("NodeOptions." + option + " must name a directory");
    }
    return Path.of(uri);
  }
}
