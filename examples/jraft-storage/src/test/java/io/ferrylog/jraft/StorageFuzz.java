package io.ferrylog.jraft;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Jazzer's target. The name keeps it out of the ordinary test run; see {@link AlteredFilesTest}.
 */
class StorageFuzz {
  @MethodSource("io.ferrylog.jraft.AlteredFilesTest#seeds")
  @FuzzTest(maxDuration = "1m")
  void files(byte[] input) throws IOException {
    AlteredFilesTest.load(input);
  }
}
