package io.ferrylog.fuzz;

import java.io.IOException;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Runs each fuzz target on its seeds, and on seeded changes to them. */
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FuzzSeedsTest {
  @Test
  void frameParserTakesAnyBytes() {
    check(Parsers.frameSeeds(), 500, Parsers::frames);
  }

  @Test
  void segmentHeaderParserTakesAnyBytes() throws IOException {
    check(Parsers.segmentHeaderSeeds(), 500, Parsers::segmentHeader);
  }

  @Test
  void controlParserTakesAnyBytes() throws IOException {
    check(Parsers.controlSeeds(), 500, Parsers::control);
  }

  @Test
  void ringParserTakesAnyBytes() throws IOException {
    check(Parsers.ringSeeds(), 500, Parsers::ring);
  }

  @Test
  void codecsTakeAnyBytes() throws IOException {
    check(Payloads.seeds(), 500, Payloads::run);
  }

  @Test
  void recoveryTakesAnyEdit() {
    check(EditedLog.seeds(), 25, WholeRecovery::run);
  }

  @Test
  void recoveryTakesAMarkBelowTheCurrentEpoch() {
    run(HexFormat.of().parseHex("cafe0064646b6f0000000000"), WholeRecovery::run);
    run(HexFormat.of().parseHex("6afe0034e3e2000000000000"), WholeRecovery::run);
  }

  private static void check(Stream<byte[]> seeds, int changes, ThrowingConsumer<byte[]> target) {
    SplittableRandom random = new SplittableRandom(1);
    for (byte[] seed : seeds.toList()) {
      run(seed, target);
      for (int i = 0; i < changes; i++) {
        byte[] changed = seed.clone();
        for (int bytes = 1 + random.nextInt(6); bytes > 0; bytes--) {
          changed[random.nextInt(changed.length)] = (byte) random.nextInt();
        }
        run(changed, target);
      }
    }
  }

  private static void run(byte[] input, ThrowingConsumer<byte[]> target) {
    try {
      target.accept(input);
    } catch (Throwable e) {
      throw new AssertionError("For input " + HexFormat.of().formatHex(input) + ": " + e, e);
    }
  }
}
