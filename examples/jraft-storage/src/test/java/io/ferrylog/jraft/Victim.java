package io.ferrylog.jraft;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** A process that reports each step with a byte on its standard output, until it is killed. */
final class Victim {
  private Victim() {}

  /** Called in that process. Returns false once nobody reads the reports. */
  static boolean report(int value) {
    System.out.write(value);
    return !System.out.checkError(); // This flushes.
  }

  /** Runs a program with the seed and arguments for at least that many reports, and returns all. */
  static byte[] runAndKill(Class<?> main, int minReports, int seed, String... arguments)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                // The JVM must write nothing among the reports.
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName(),
                Integer.toString(seed)));
    command.addAll(List.of(arguments));
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try (InputStream output = process.getInputStream()) {
      Random timing = new Random(-seed);
      int awaited = minReports + timing.nextInt(50);
      ByteArrayOutputStream reports = new ByteArrayOutputStream();
      reports.write(output.readNBytes(awaited));
      assertThat(reports.size()).as("reports of the writer").isEqualTo(awaited);
      LockSupport.parkNanos(timing.nextInt(5_000_000));
      // Unlike the process's own method, its handle's leaves the pipe open.
      assertThat(process.toHandle().destroyForcibly()).as("the writer was still running").isTrue();
      output.transferTo(reports);
      return reports.toByteArray();
    } finally {
      process.destroyForcibly().waitFor();
    }
  }
}
