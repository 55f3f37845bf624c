package io.ferrylog.bench.turns;

/**
 * One turn of one variant.
 *
 * @param nanos the time of the work and of the sync that ended it
 * @param cpuNanos what the variant's threads used from the start until the log was quiet, less
 *     pacing
 * @param busyNanos how long the log's threads worked on afterwards
 */
record Slice(Player.Work work, long nanos, long cpuNanos, long busyNanos) {
  /** In a case that times commits, the rate of those alone. */
  double rate() {
    Latencies timed = work.latencies();
    return timed == null ? work.operations() * 1e9 / nanos : timed.rate();
  }
}
