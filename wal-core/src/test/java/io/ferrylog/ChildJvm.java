package io.ferrylog;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs a test class's main method in a fresh JVM of the tests' version. */
final class ChildJvm {
  private final List<String> command = new ArrayList<>();

  ChildJvm(String... flags) {
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(flags));
  }

  /** Returns all that it printed, on both streams, and fails the test unless it ends well. */
  String run(Class<?> main, Path argument) throws IOException, InterruptedException {
    Path output = Files.createTempFile("ferrylog-child", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(
                Stream.concat(command.stream(), Stream.of(main.getName(), argument.toString()))
                    .toList())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().keySet().removeIf(name -> name.matches(".*JAVA.*_OPTIONS"));
    Process process = builder.start();
    try {
      boolean ended = process.waitFor(3, TimeUnit.MINUTES);
      String printed = Files.readString(output).strip();
      assertThat(ended && process.exitValue() == 0).as("%s ends well: %s", main, printed).isTrue();
      return printed;
    } finally {
      process.destroyForcibly().waitFor();
      Files.delete(output);
    }
  }
}
