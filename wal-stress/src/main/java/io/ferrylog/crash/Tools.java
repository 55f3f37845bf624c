package io.ferrylog.crash;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Runs the system's programs. */
final class Tools {
  private Tools() {}

  /** Runs a command to its end. If it fails, the exception has all that it printed. */
  static void run(Object... words) throws IOException {
    List<String> command = Stream.of(words).map(String::valueOf).toList();
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException("`" + String.join(" ", command) + "` failed: " + output);
    }
  }
}
