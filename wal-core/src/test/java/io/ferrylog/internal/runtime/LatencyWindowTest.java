package io.ferrylog.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class LatencyWindowTest {
  @Test
  void anyTimeUpToAnHourComesBackWithinSevenPercentOrAMicrosecond() {
    for (long nanos = 0; nanos < Duration.ofHours(1).toNanos(); nanos += 100 + nanos / 37) {
      LatencyWindow window = new LatencyWindow();
      window.add(-5 - nanos, -5, 1);

      assertThat(window.snapshot(-5).at(0.5).toNanos())
          .isCloseTo(nanos, within(Math.max(1000, nanos * 7 / 100)));
    }
  }

  @Test
  void sampleCountsForThoseThatItStandsForAndASliceThatIsUsedAgainStartsEmpty() {
    LatencyWindow window = new LatencyWindow();
    long minute = Duration.ofMinutes(1).toNanos();
    window.add(0, 1_000_000, 1000);
    window.add(minute, minute + 1_000_000, 1);
    window.add(minute, minute + 10_000, 99);

    Latencies latencies = window.snapshot(minute + 1_000_000);

    assertThat(latencies.at(0.99)).isLessThan(Duration.ofNanos(11_000));
    assertThat(latencies.at(0.991)).isGreaterThan(Duration.ofNanos(900_000));
  }
}
