package io.ferrylog.fuzz;

import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Runs a fuzz target without Jazzer, for the ordinary test run. */
public final class Seeds {
  private Seeds() {}

  /** Gives it each seed, and so many seeded changes of each. */
  public static void check(Stream<byte[]> seeds, int changes, ThrowingConsumer<byte[]> target) {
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

  public static void run(String hex, ThrowingConsumer<byte[]> target) {
    run(HexFormat.of().parseHex(hex), target);
  }

  private static void run(byte[] input, ThrowingConsumer<byte[]> target) {
    try {
      target.accept(input);
    } catch (Throwable e) {
      throw new AssertionError("For input " + HexFormat.of().formatHex(input) + ": " + e, e);
    }
  }
}
