package io.ferrylog.testkit;

import io.ferrylog.internal.simulation.MemoryDisk;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Copies a disk's files to and from a plain directory. */
final class Images {
  private Images() {}

  /** Returns the new directory. */
  static Path save(MemoryDisk disk, Path parent, String prefix) throws IOException {
    Path image = Files.createTempDirectory(Files.createDirectories(parent), prefix);
    copy(new SimulatedFileSystem(new Machine(0, disk)).getPath("/"), image);
    return image;
  }

  /** Copies the contents of a directory into another, of any file system. */
  static void copy(Path from, Path to) throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(from)) {
      for (Path entry : entries) {
        Path copy = to.resolve(String.valueOf(entry.getFileName()));
        if (!to.equals(copy.getParent())) {
          throw new FileSystemException(entry.toString(), null, "no file can have this name here");
        }
        Files.copy(entry, copy);
        if (Files.isDirectory(entry)) {
          copy(entry, copy);
        }
      }
    } catch (InvalidPathException e) {
      throw new IOException(e);
    }
  }
}
