package io.ferrylog.endurance;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.ferrylog.crash.Trees;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Something that the process holds, as Linux and the JVM count it. */
enum Gauge {
  THREADS("threads", 6),
  DESCRIPTORS("descriptors", 16),
  MAPPINGS("mappings", 32),
  HEAP("KiB of heap", 2 << 10),
  DIRECT("KiB of direct memory", 8 << 10),
  RESIDENT("KiB resident", 32 << 10),
  DISK("KiB on disk", 32 << 10);

  final String label;

  /** How far two medians of a steady load can lie apart. */
  final long slack;

  Gauge(String label, long slack) {
    this.label = label;
    this.slack = slack;
  }

  long read(Path directory) throws IOException {
    return switch (this) {
      case THREADS -> status("Threads:");
      case DESCRIPTORS -> descriptors();
      case MAPPINGS -> Files.readAllLines(Path.of("/proc/self/maps"), ISO_8859_1).size();
      case HEAP -> heapAfterCollection() >> 10;
      case DIRECT ->
          ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                  .mapToLong(BufferPoolMXBean::getMemoryUsed)
                  .sum()
              >> 10;
      case RESIDENT -> status("RssAnon:");
      case DISK -> Trees.bytes(directory) >> 10;
    };
  }

  private static long descriptors() throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      return open.count();
    }
  }

  private static long status(String key) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith(key))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private static long heapAfterCollection() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
