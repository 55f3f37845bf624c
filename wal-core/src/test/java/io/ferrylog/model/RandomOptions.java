package io.ferrylog.model;

import io.ferrylog.WalOptions;
import java.time.Duration;
import java.util.random.RandomGenerator;

/** Options that differ at each opening, with sizes so small that a few records cross every edge. */
final class RandomOptions {
  private RandomOptions() {}

  /** {@code mayBeSparse} allows the one option with which a full disk may fail the log. */
  static WalOptions.Builder draw(RandomGenerator random, boolean mayBeSparse) {
    WalOptions.Builder options =
        WalOptions.builder()
            .segmentBytes(oneOf(random, 64, 64, 64, 68, 100, 256) << 10)
            .bufferBytes(oneOf(random, 64, 64, 64, 128, 256) << 10)
            .maxSpareBytes(oneOf(random, 0, 128, 1024, 1024) << 10)
            .maxLogBytes(
                random.nextInt(8) == 0 ? oneOf(random, 16, 100, 300) << 10 : Long.MAX_VALUE)
            .flushInterval(Duration.ofMillis(oneOf(random, 1, 200, 1_000_000)))
            .flushAfterBytes(oneOf(random, 1, 20_000, 16 << 20, 16 << 20))
            .sharedBuffer(random.nextInt(4) > 0);
    if (random.nextInt(3) == 0) {
      options.headroomBytes(oneOf(random, 100, 5000, 12_000));
    }
    if (random.nextBoolean()) {
      options.directIo(random.nextBoolean());
    }
    if (random.nextInt(3) == 0) {
      options.preallocate(!mayBeSparse || random.nextInt(3) == 0);
    }
    return options;
  }

  private static long oneOf(RandomGenerator random, long... values) {
    return values[random.nextInt(values.length)];
  }
}
