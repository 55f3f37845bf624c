package io.ferrylog.internal.frontier;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.host.ManualClock;
import java.time.Duration;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class RhythmTest {
  private final ManualClock clock = new ManualClock();
  private final Rhythm rhythm = new Rhythm();

  /** Commits after a pause, and returns whether the committer would have spun. */
  private boolean commitAfter(long pauseMicros) {
    clock.advance(Duration.ofNanos(1000 * pauseMicros));
    boolean spins = rhythm.noteArrival(clock.nanoTime());
    clock.advance(Duration.ofNanos(100_000));
    rhythm.noteReturn(clock.nanoTime());
    return spins;
  }

  @Test
  void loopSpinsSoonAndOnePauseDoesNotEndThat() {
    assertThat(commitAfter(1000)).isFalse();
    for (int i = 0; i < 8; i++) {
      commitAfter(5);
    }

    assertThat(commitAfter(1000)).isTrue();
    assertThat(commitAfter(1000)).isFalse();
    assertThat(rhythm.isBackToBack()).isFalse();
  }

  @Test
  void independentArrivalsHardlyEverSpin() {
    SplittableRandom random = new SplittableRandom(1);
    int spins = 0;
    for (int i = 0; i < 10_000; i++) {
      spins += commitAfter((long) (250 * random.nextExponential())) ? 1 : 0;
    }

    assertThat(spins).isLessThan(100);
  }
}
