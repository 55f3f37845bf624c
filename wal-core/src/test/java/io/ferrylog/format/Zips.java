package io.ferrylog.format;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** Copies all that is in a directory, on any file system, into a zip file and out of one. */
public final class Zips {
  private Zips() {}

  public static void pack(Path directory, Path zip) throws IOException {
    Files.createDirectories(zip.getParent());
    try (FileSystem packed = FileSystems.newFileSystem(zip, Map.of("create", "true"))) {
      copy(directory, packed.getPath("/"));
    }
  }

  public static void unpack(Path zip, Path directory) throws IOException {
    try (FileSystem packed = FileSystems.newFileSystem(zip)) {
      copy(packed.getPath("/"), Files.createDirectories(directory));
    }
  }

  private static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> files = Files.list(from)) {
      for (Path file : files.toList()) {
        Path target = to.resolve(file.getFileName().toString());
        if (Files.isDirectory(file)) {
          copy(file, Files.createDirectory(target));
        } else {
          Files.write(target, Files.readAllBytes(file));
        }
      }
    }
  }
}
