package io.ferrylog.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AlarmTest {
  private final Alarm alarm = new Alarm();
  private final AtomicInteger rings = new AtomicInteger();

  @BeforeEach
  void countRings() {
    alarm.onRing(rings::incrementAndGet);
  }

  @Test
  void ringsOnceForTheFirstValueAboveItsThreshold() {
    alarm.armAbove(10);

    alarm.check(10);
    assertThat(rings).hasValue(0);
    alarm.check(11);
    alarm.check(12);

    assertThat(rings).hasValue(1);
  }

  @Test
  void isSilentForAnyValueUnlessArmed() {
    alarm.check(Long.MAX_VALUE);
    alarm.armAbove(10);
    alarm.disarm();
    alarm.check(Long.MAX_VALUE);

    assertThat(rings).hasValue(0);
  }
}
