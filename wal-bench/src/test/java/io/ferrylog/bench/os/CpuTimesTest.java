package io.ferrylog.bench.os;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CpuTimesTest {
  private static final CpuTimes START = times("cpu  100 0 50 800 0 0 0 50 0 0", 10, 20);

  @Test
  void othersHaveTheUserTimeThatIsNeitherOursNorOurChildrens() {
    CpuTimes end = times("cpu  500 100 250 1000 50 0 0 100 70 0", 60, 320);

    assertThat(end.othersPercentSince(START)).isEqualTo(15);
    assertThat(end.stolenPercentSince(START)).isEqualTo(5);
  }

  @Test
  void kernelsWriteBackIsNoDisturbance() {
    CpuTimes end = times("cpu  200 0 950 800 0 0 0 50 0 0", 10, 125);

    assertThat(end.othersPercentSince(START)).isZero();
  }

  private static CpuTimes times(String machine, int ownUser, int childrenUser) {
    String process = "7 (a) b c) S 1 7 7 0 -1 0 9 9 9 9 %d 999 %d 999 20 0";
    return CpuTimes.parse(machine, process.formatted(ownUser, childrenUser));
  }
}
