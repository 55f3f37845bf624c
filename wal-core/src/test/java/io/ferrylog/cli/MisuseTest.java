package io.ferrylog.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each mistake gets one line and status 2. Missing rights need a process: see CliJarIT. */
class MisuseTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"info", "dump", "verify", "salvage", "bench"})
  void aWrongPathIsNamedAndNotCreated(String command) {
    Path missing = directory.resolve("missing");
    Run.of(command, missing).failed(2, missing + ": no such file or directory");
    Run.of(command, "").failed(2, "name is empty");
    assertThat(directory).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"info", "dump", "verify", "salvage"})
  void anEmptyFolderHoldsNoLog(String command) {
    Run.of(command, directory).failed(2, directory.toString(), "holds no Ferrylog log");
  }

  @Test
  void salvageMakesNoLogInAnEmptyFolder() {
    Run.of("salvage", "--apply", directory).failed(2, "holds no Ferrylog log");
    assertThat(directory).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"info", "dump", "verify", "salvage", "bench"})
  void aSingleSegmentIsAnsweredWithItsDirectory(String command) throws IOException {
    Path segment = LogFiles.fileAt(directory, LogFiles.fill(directory).get(0));
    Run.of(command, segment).failed(2, segment + ": this is a file", "such as " + directory);
  }

  @ParameterizedTest
  @ValueSource(strings = {"info", "dump", "verify", "salvage", "bench"})
  void aClosedPipeEndsTheCommand(String command) throws IOException {
    LogFiles.fill(directory);
    OutputStream closed = OutputStream.nullOutputStream();
    closed.close();
    Run.writingTo(closed, false, command, directory).failed(2, "Cannot write the output");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          verfy                      | Did you mean verify
          dump --folow               | Did you mean --follow
          dump --json --text         | Choose one of
          dump --from soon           | is not an LSN
          dump --from 9000 --to 5000 | --from 9000 is after --to 5000
          dump --limit -1            | --limit must be 0 or more
          bench --threads 0          | --threads must be from 1
          bench --threads many       | --threads
          bench --duration 5         | a duration with a unit
          bench --duration 0s        | --duration must be from 1 ms
          bench --record-size 1g     | at most 128 MiB
          bench --option directIO=1  | Did you mean 'directIo'?
          """)
  void aBadFlagIsExplained(String words, String explanation) {
    Object[] args = Stream.concat(Stream.of(words.split(" ")), Stream.of(directory)).toArray();
    Run.of(args).failed(2, explanation);
  }

  @Test
  void aMissingCommandOrDirectoryIsAskedFor() {
    Run.of().failed(2, "info, dump, verify, backup, restore, prune, salvage, advance, bench");
    Run.of("verify").failed(2, "DIRECTORY");
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "No path has such characters")
  void aPathCannotAddALineToTheMessage() {
    Run.of("info", directory + "/a\nb\u001b[2J").failed(2, "a\\nb\\u001b[2J");
  }

  @Test
  void helpNeedsNoDirectory() {
    assertThat(Run.of("--help").succeeded()).anyMatch(line -> line.startsWith("  salvage"));
    assertThat(Run.of("dump", "--help").succeeded()).anyMatch(line -> line.contains("--follow"));
  }
}
