package io.ferrylog.bench.os;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** The hardware and software that figures depend on. */
public final class Machine {
  private Machine() {}

  /** One sentence, with the file system that holds {@code directory} and the load just now. */
  public static String describe(Path directory) throws IOException {
    String memoryKib = Proc.field(Path.of("/proc/meminfo"), "MemTotal").replace(" kB", "");
    return String.format(
        Locale.ROOT,
        "%d cores of %s, %d GiB, Linux %s, %s, Java %s, load %.1f at the start",
        Runtime.getRuntime().availableProcessors(),
        Proc.field(Path.of("/proc/cpuinfo"), "model name"),
        Long.parseLong(memoryKib) >> 20,
        System.getProperty("os.version"),
        Files.getFileStore(directory).type(),
        Runtime.version(),
        ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage());
  }
}
