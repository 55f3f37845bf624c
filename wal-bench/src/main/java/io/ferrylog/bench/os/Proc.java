package io.ferrylog.bench.os;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Figures from {@code /proc}. */
public final class Proc {
  private Proc() {}

  /** System calls of the {@code write} family that this process has made. */
  public static long writeCalls() throws IOException {
    return Long.parseLong(field(Path.of("/proc/self/io"), "syscw"));
  }

  /** How often the live threads whose names start with one of {@code prefixes} have slept. */
  public static long wakeUpsOfThreads(List<String> prefixes) throws IOException {
    long total = 0;
    for (Path thread : threads(prefixes)) {
      try {
        total += Long.parseLong(field(thread.resolve("status"), "voluntary_ctxt_switches"));
      } catch (NoSuchFileException ended) {
        // It is no longer live.
      }
    }
    return total;
  }

  /** The directory of each live thread whose name starts with one of {@code prefixes}. */
  static List<Path> threads(List<String> prefixes) throws IOException {
    List<Path> found = new ArrayList<>();
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path thread : threads) {
        try {
          if (prefixes.stream().anyMatch(field(thread.resolve("status"), "Name")::startsWith)) {
            found.add(thread);
          }
        } catch (NoSuchFileException ended) {
          // The JVM ends compiler threads when it likes.
        }
      }
    }
    return found;
  }

  /** The value on the line {@code name: value} of a file, or an empty string without one. */
  public static String field(Path file, String name) throws IOException {
    for (String line : Files.readAllLines(file)) {
      String[] parts = line.split(":", 2);
      if (parts[0].trim().equals(name)) {
        return parts[1].trim();
      }
    }
    return "";
  }
}
