package io.ferrylog.bench.jmh;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Every bound here is one that a slow machine can only make safer. */
class OpenLoopTest {
  private static final long MILLIS = 1_000_000;
  private static final long HOUR = 3_600_000 * MILLIS;

  private final AtomicInteger calls = new AtomicInteger();

  @Test
  void oneStallIsChargedToEveryRequestThatItHeldUp() throws Exception {
    OpenLoop loop = new OpenLoop(10_000, 0, 100 * MILLIS, HOUR);
    loop.work(this::stallOnce);

    assertThat(loop.served()).isEqualTo(calls.get()).isBetween(900L, 1100L);
    assertThat(loop.latencies().percentileMicros(1)).isGreaterThan(90_000);
  }

  @Test
  void backlogThatIsGivenUpStillCountsAsLate() throws Exception {
    OpenLoop loop = new OpenLoop(10_000, 0, 100 * MILLIS, 50 * MILLIS);
    loop.work(this::stallOnce);

    assertThat(loop.served()).isEqualTo(calls.get()).isLessThanOrEqualTo(1);
    assertThat(loop.latencies().count()).isBetween(900L, 1100L);
    assertThat(loop.latencies().percentileMicros(1)).isGreaterThan(45_000);
  }

  @Test
  void warmUpIsServedButNotMeasuredAndNothingIsServedEarly() throws Exception {
    long start = System.nanoTime();
    OpenLoop loop = new OpenLoop(10_000, 50 * MILLIS, 50 * MILLIS, HOUR);
    loop.work(calls::incrementAndGet);

    assertThat(System.nanoTime() - start).isGreaterThan(95 * MILLIS);
    assertThat(calls.get()).isBetween(900, 1100);
    assertThat(loop.latencies().count()).isBetween(400L, 600L);
  }

  private void stallOnce() throws InterruptedException {
    if (calls.incrementAndGet() == 1) {
      Thread.sleep(200);
    }
  }
}
