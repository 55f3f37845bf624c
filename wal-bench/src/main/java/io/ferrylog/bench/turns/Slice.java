package io.ferrylog.bench.turns;

/**
 * One turn of one variant.
 *
 * @param nanos the time of the work and of the sync that ended it
 * @param cpuNanos what the process used from the start until the log was quiet
 * @param busyNanos how long the log's threads worked on afterwards
 */
record Slice(Player.Work work, long nanos, long cpuNanos, long busyNanos) {
  double rate() {
    return work.operations() * 1e9 / nanos;
  }
}
