package io.ferrylog.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlushTimeTest {
  private static final long MILLI = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long SMALL_BYTES = 4096;

  private final FlushTime flushTime = new FlushTime();

  private void learn(int flushes, long bytes, long nanos) {
    for (int i = 0; i < flushes; i++) {
      flushTime.learn(bytes, nanos);
    }
  }

  /** Returns how long the next group would wait for committers that do not come. */
  private long gatheringNanos() {
    Gathering gathering = new Gathering();
    gathering.afterForce(4, 4, flushTime.expectedNanos(), 0);
    return gathering.missingThreads(4, 0) > 0 ? gathering.deadlineNanos() : 0;
  }

  @Test
  void steadyFlushesAreExpectedToTakeWhatTheyTook() {
    learn(10, SMALL_BYTES, 2 * MILLI);

    assertThat(flushTime.expectedNanos()).isEqualTo(2 * MILLI);
  }

  @Test
  void firstGroupAfterABulkLoadDoesNotWait() {
    learn(10, SMALL_BYTES, MILLI);
    learn(50, 16 << 20, 20 * MILLI);

    assertThat(gatheringNanos()).isZero();
  }

  @ParameterizedTest
  @ValueSource(longs = {512 << 10, 16 << 20})
  void groupsAfterALoadOfSlowFlushesWaitLessThanTheirOwnForceTakes(long loadBytes) {
    learn(50, loadBytes, 20 * MILLI);

    for (int group = 0; group < 50; group++) {
      flushTime.learn(SMALL_BYTES, MILLI);
      assertThat(gatheringNanos()).isStrictlyBetween(0L, MILLI);
    }
  }

  @Test
  void oneSlowFlushHasLittleEffect() {
    learn(10, SMALL_BYTES, MILLI);

    flushTime.learn(SMALL_BYTES, 1000 * MILLI);

    assertThat(gatheringNanos()).isLessThan(MILLI);
  }

  @Test
  void diskThatHasBecomeSlowerIsFollowed() {
    learn(10, SMALL_BYTES, MILLI);

    learn(100, SMALL_BYTES, 10 * MILLI);

    assertThat(flushTime.expectedNanos()).isBetween(9 * MILLI, 10 * MILLI);
  }
}
