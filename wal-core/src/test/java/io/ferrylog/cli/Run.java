package io.ferrylog.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.stream.Stream;

/** One run of the tool. */
record Run(int status, String out, String err) {
  /** Runs it in this process, as if in a pipe. */
  static Run of(Object... args) {
    return writingTo(new ByteArrayOutputStream(), false, args);
  }

  static Run withPassword(String password, Object... args) {
    return run(new ByteArrayOutputStream(), false, password, args);
  }

  static Run writingTo(OutputStream out, boolean interactive, Object... args) {
    return run(out, interactive, null, args);
  }

  private static Run run(OutputStream out, boolean interactive, String password, Object[] args) {
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    String[] words = Stream.of(args).map(Object::toString).toArray(String[]::new);
    int status = Main.run(new Terminal(out, err, interactive, password), words);
    String printed = out instanceof ByteArrayOutputStream bytes ? bytes.toString(UTF_8) : "";
    return new Run(status, printed, err.toString(UTF_8));
  }

  /** Checks that it went well, and returns what it printed. */
  List<String> succeeded() {
    assertThat(err).isEmpty();
    assertThat(status).isZero();
    return out.lines().toList();
  }

  /** Checks that it ended with one plain line that has these words. */
  void failed(int expectedStatus, String... words) {
    assertThat(err).startsWith("ferrylog: ").hasLineCount(1).doesNotContain("Exception");
    assertThat(err).contains(words);
    assertThat(status).isEqualTo(expectedStatus);
  }
}
