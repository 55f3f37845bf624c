package io.ferrylog.pekko;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import org.junit.jupiter.params.provider.MethodSource;

/** Jazzer's target. The name keeps it out of the ordinary test run; see {@link FormatTest}. */
class EventFuzz {
  @MethodSource("io.ferrylog.pekko.FormatTest#seeds")
  @FuzzTest(maxDuration = "1m")
  void events(byte[] input) throws IOException {
    FormatTest.decodeOrRefuse(input);
  }
}
