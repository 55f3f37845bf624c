package io.ferrylog.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The jars that the build has installed under target, and JVMs that run them. */
final class Installed {
  static final Path REPOSITORY = Path.of("target", "it-repository").toAbsolutePath();
  static final String VERSION = System.getProperty("ferrylog.version");

  /** How a process ended. */
  record Outcome(int status, List<String> out, List<String> err) {}

  private Installed() {}

  /** Returns the jar whose name has this after the version. */
  static Path jar(String suffix) {
    return REPOSITORY.resolve(
        Path.of("io", "ferrylog", "wal-core", VERSION, "wal-core-" + VERSION + suffix + ".jar"));
  }

  /** Returns a JVM of the tests' version that gets no flag, not even from the environment. */
  static ProcessBuilder java(Object... args) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    Stream.of(args).map(Object::toString).forEach(command::add);
    ProcessBuilder java = new ProcessBuilder(command);
    List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
        .forEach(java.environment()::remove);
    return java;
  }

  static Outcome run(ProcessBuilder command, Path scratch)
      throws IOException, InterruptedException {
    Path out = scratch.resolve("stdout");
    Path err = scratch.resolve("stderr");
    int status = await(command.redirectOutput(out.toFile()).redirectError(err.toFile()).start());
    return new Outcome(status, Files.readAllLines(out), Files.readAllLines(err));
  }

  static int await(Process process) throws InterruptedException {
    try {
      assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("ended in time").isTrue();
      return process.exitValue();
    } finally {
      process.destroyForcibly();
    }
  }
}
