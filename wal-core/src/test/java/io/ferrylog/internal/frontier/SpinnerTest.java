package io.ferrylog.internal.frontier;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.host.ManualClock;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class SpinnerTest {
  private static final long MILLI = TimeUnit.MILLISECONDS.toNanos(1);

  private final Spinner spinner = new Spinner(new ManualClock());

  @Test
  void spinEndsWhenItsTimeIsUp() {
    assertThat(spinner.takeTurn(-MILLI, MILLI)).isFalse();
  }

  @Test
  void onePauseThatManyThreadsReportIsForgiven() {
    for (int thread = 0; thread < 64; thread++) {
      spinner.countLoss(0, 4 * MILLI);
    }

    assertThat(spinner.isResting(4 * MILLI)).isFalse();
  }

  @Test
  void busyCoresCostASmallShareOfTheTime() {
    long lostNanos = 0;
    for (long nowNanos = 0; nowNanos < 10_000 * MILLI; nowNanos += 4 * MILLI) {
      if (!spinner.isResting(nowNanos)) {
        spinner.countLoss(nowNanos, nowNanos + 4 * MILLI);
        lostNanos += 4 * MILLI;
      }
    }

    assertThat(lostNanos).isBetween(100 * MILLI, 400 * MILLI);
  }

  @Test
  void spinningResumesASecondAfterEvenTheLongestPause() {
    spinner.countLoss(0, 60_000 * MILLI);

    assertThat(spinner.isResting(60_999 * MILLI)).isTrue();
    assertThat(spinner.isResting(61_000 * MILLI)).isFalse();
  }
}
