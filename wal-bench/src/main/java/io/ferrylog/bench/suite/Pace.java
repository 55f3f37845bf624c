package io.ferrylog.bench.suite;

import io.ferrylog.bench.result.Score;

/** How much time a case gets, in the quick and in the full suite. */
record Pace(Timing quick, Timing full) {
  /** Throughput that the JIT compiler and the machine's noise both bear on. */
  static final Pace REPEATED = new Pace(new Timing(1, 600, 600), full(2000, 700));

  /** The same, for commits: they keep the cores busy, and call each method less often. */
  static final Pace SLOW_TO_WARM = new Pace(new Timing(1, 1000, 600), full(5000, 700));

  /** Figures that settle within a second. */
  static final Pace BRIEF = new Pace(new Timing(1, 300, 600), full(500, 1000));

  /** Longer than the 30 to 35 seconds after which Linux writes back a dirty mapping. */
  static final Pace LONG = new Pace(new Timing(1, 1000, 1000), full(2000, 35_000));

  static final Pace FIVE_SECONDS = new Pace(new Timing(1, 2500, 1000), full(2500, 5000));

  private static Timing full(long warmUpMillis, long measureMillis) {
    return new Timing(Score.ROUNDS_TO_PUBLISH, warmUpMillis, measureMillis);
  }

  Timing timing(boolean fullSuite) {
    return fullSuite ? full : quick;
  }
}
