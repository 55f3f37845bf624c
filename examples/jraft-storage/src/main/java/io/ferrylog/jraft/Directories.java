package io.ferrylog.jraft;

import static java.nio.file.StandardOpenOption.READ;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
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

  /** Creates a directory durably, unless it or a symbolic link to it exists. */
  static void create(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory);
      forceWithAncestors(directory);
    }
  }

  /** Makes the names in a directory durable, and the path to it, whoever has created that. */
  static void forceWithAncestors(Path directory) throws IOException {
    Path real = directory.toRealPath();
    // A directory that cannot be written has no new names, and its file system may refuse a force.
    for (Path at = real; at != null && Files.isWritable(at); at = at.getParent()) {
      try (FileChannel channel = FileChannel.open(at, READ)) {
        channel.force(true);
      } catch (AccessDeniedException e) {
        return; // Windows opens no directory.
      }
    }
  }
}
