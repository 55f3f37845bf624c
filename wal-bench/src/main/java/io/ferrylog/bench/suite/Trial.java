package io.ferrylog.bench.suite;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Entry;
import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.Results;
import io.ferrylog.bench.result.Score;
import java.util.Map;
import java.util.Optional;

/** One entry running one case once, in a JVM of its own. */
public record Trial(Case of, Workload workload, Entry entry, int round, Timing timing) {
  /** Allows for the commits that straddle the edges of the measured time. */
  private static final double SYNC_COUNT_SLACK = 1.1;

  /** The trial of an entry. A bare file is written by one thread, however many a log is given. */
  static Trial plan(Case of, Workload workload, Entry entry, int round, Timing timing) {
    Contender who = entry.contender();
    long warmUpMillis = (long) Math.ceil(timing.warmUpMillis() * warmUpFactor(who, workload));
    return new Trial(
        of,
        who == Contender.BARE ? workload.onThreads(1) : workload,
        entry,
        round,
        new Timing(timing.rounds(), warmUpMillis, timing.measureMillis()));
  }

  /** The warm-up goes to those who have the most Java code to compile. */
  private static double warmUpFactor(Contender who, Workload workload) {
    return switch (who) {
      case BOOKKEEPER -> workload.commits() ? 2 : 1;
      case ROCKSDB, LOCKED, BARE -> workload.isScenario() ? 1 : 0.5;
      default -> 1;
    };
  }

  /** The workload, with the rate filled in if that comes from another case's results. */
  Workload workloadGiven(Results results) {
    Optional<String> source = of.halfRateOf();
    if (source.isEmpty() || workload.params().containsKey("rate")) {
      return workload;
    }
    Score bestPeer =
        results
            .best(source.get(), Metric.RATE, other -> other.contender().isPeer())
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "run the peers in " + source.get() + " first, or give --param rate=N"));
    return workload.with("rate", Math.round(bestPeer.median(Metric.RATE) / 2));
  }

  /** Throws if more commits were acknowledged than the syncs that were counted can cover. */
  void requireEnoughSyncs(Map<Metric, Double> figures) {
    if (workload.commits() && figures.containsKey(Metric.SYNCS_PER_SECOND)) {
      double perSync = figures.getOrDefault(Metric.OPS_PER_SYNC, Double.POSITIVE_INFINITY);
      if (perSync > workload.maxWaiting() * SYNC_COUNT_SLACK) {
        throw new IllegalStateException(
            "not durable: %s commits a sync, with at most %d waiting"
                .formatted(perSync, workload.maxWaiting()));
      }
    }
  }
}
