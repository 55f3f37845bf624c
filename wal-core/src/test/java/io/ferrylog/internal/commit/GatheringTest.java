package io.ferrylog.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class GatheringTest {
  private static final long FORCE_NANOS = TimeUnit.MILLISECONDS.toNanos(8);

  private final Gathering gathering = new Gathering();

  /** Just short of where a clock that counts nanoseconds wraps round. */
  private long nowNanos = Long.MAX_VALUE - 1;

  @Test
  void waitsForThoseJustReleasedAndNoLonger() {
    gathering.afterForce(5, 3, FORCE_NANOS, nowNanos);

    assertThat(gathering.missingThreads(3, nowNanos)).isEqualTo(5);
    assertThat(gathering.missingThreads(7, nowNanos + 1000)).isEqualTo(1);
    assertThat(gathering.missingThreads(8, nowNanos + 2000)).isZero();
    assertThat(gathering.missingThreads(1, nowNanos + 3000)).isZero();
  }

  @Test
  void waitsForLessThanAForceTakes() {
    gathering.afterForce(5, 3, FORCE_NANOS, nowNanos);
    long deadlineNanos = gathering.deadlineNanos();

    assertThat(deadlineNanos - nowNanos).isStrictlyBetween(0L, FORCE_NANOS);
    assertThat(gathering.missingThreads(3, deadlineNanos - 1)).isEqualTo(5);
    assertThat(gathering.missingThreads(3, deadlineNanos)).isZero();
  }

  @Test
  void loneCommitterNeverWaits() {
    assertThat(gathering.missingThreads(1, nowNanos)).isZero();

    gathering.afterForce(1, 0, FORCE_NANOS, nowNanos);

    assertThat(gathering.missingThreads(1, nowNanos)).isZero();
  }

  @Test
  void nobodyWaitsAfterAForceThatReleasedNoThread() {
    gathering.afterForce(0, 4, FORCE_NANOS, nowNanos);

    assertThat(gathering.missingThreads(1, nowNanos)).isZero();
  }

  @Test
  void nobodyWaitsOnAFastDisk() {
    gathering.afterForce(32, 32, TimeUnit.MICROSECONDS.toNanos(20), nowNanos);

    assertThat(gathering.missingThreads(32, nowNanos)).isZero();
  }

  @Test
  void suddenDropToOneCommitterCostsOneWait() {
    waitsIn(50, true);
    gathering.afterForce(64, 0, FORCE_NANOS, nowNanos);
    assertThat(gathering.missingThreads(1, nowNanos)).isEqualTo(63);
    assertThat(gathering.missingThreads(1, gathering.deadlineNanos())).isZero();

    gathering.afterForce(1, 0, FORCE_NANOS, nowNanos);

    assertThat(gathering.missingThreads(1, nowNanos)).isZero();
  }

  @Test
  void rareStragglerDoesNotSwitchItOff() {
    for (int round = 0; round < 20; round++) {
      assertThat(waitsIn(19, true) + waitsIn(1, false)).isEqualTo(20);
    }
  }

  @Test
  void switchesItselfOffWhereNobodyComesBackAndOnAgainWhenTheyDo() {
    waitsIn(50, true);

    assertThat(waitsIn(2000, false)).isLessThan(40);
    waitsIn(300, true);
    assertThat(waitsIn(100, true)).isEqualTo(100);
  }

  /** Runs forces that each release four of eight threads, and returns how many of them waited. */
  private int waitsIn(int forces, boolean theyComeBack) {
    int waits = 0;
    for (int i = 0; i < forces; i++) {
      gathering.afterForce(4, 4, FORCE_NANOS, nowNanos);
      if (gathering.missingThreads(4, nowNanos) > 0) {
        waits++;
        nowNanos = theyComeBack ? nowNanos + 1000 : gathering.deadlineNanos();
        assertThat(gathering.missingThreads(theyComeBack ? 8 : 4, nowNanos)).isZero();
      }
      nowNanos += FORCE_NANOS;
    }
    return waits;
  }
}
