package io.ferrylog.fuzz;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Jazzer's targets; docs/format.md has the command. The name keeps them out of the ordinary test
 * run, where Jazzer's agent would instrument the log under every later test. {@link FuzzSeedsTest}
 * runs the same code there.
 */
class FormatFuzz {
  @FuzzTest(maxDuration = "1m")
  @MethodSource("io.ferrylog.fuzz.Parsers#frameSeeds")
  void frames(byte[] input) throws IOException {
    Parsers.frames(input);
  }

  @FuzzTest(maxDuration = "1m")
  @MethodSource("io.ferrylog.fuzz.Parsers#segmentHeaderSeeds")
  void segmentHeader(byte[] input) throws IOException {
    Parsers.segmentHeader(input);
  }

  @FuzzTest(maxDuration = "1m")
  @MethodSource("io.ferrylog.fuzz.Parsers#controlSeeds")
  void control(byte[] input) throws IOException {
    Parsers.control(input);
  }

  @FuzzTest(maxDuration = "1m")
  @MethodSource("io.ferrylog.fuzz.Parsers#ringSeeds")
  void ring(byte[] input) throws IOException {
    Parsers.ring(input);
  }

  @FuzzTest(maxDuration = "1m")
  @MethodSource("io.ferrylog.fuzz.EditedLog#seeds")
  @Timeout(60)
  void recovery(byte[] input) throws IOException {
    WholeRecovery.run(input);
  }
}
