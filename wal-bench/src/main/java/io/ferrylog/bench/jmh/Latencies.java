package io.ferrylog.bench.jmh;

import io.ferrylog.bench.result.Metric;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** A histogram of latencies that any thread may add to. */
final class Latencies {
  private static final long MAX_NANOS = 3_600_000_000_000L;

  private final Histogram nanos = new ConcurrentHistogram(MAX_NANOS, 3);

  void addSince(long startNanos) {
    nanos.recordValue(System.nanoTime() - startNanos);
  }

  long count() {
    return nanos.getTotalCount();
  }

  double percentileMicros(double percentile) {
    return nanos.getValueAtPercentile(percentile) / 1e3;
  }

  void report() {
    if (count() == 0) {
      throw new IllegalStateException("no commit was timed; raise --seconds");
    }
    FiguresProfiler.report(Metric.MEAN_MICROS, nanos.getMean() / 1e3);
    FiguresProfiler.report(Metric.P50_MICROS, percentileMicros(50));
    FiguresProfiler.report(Metric.P99_MICROS, percentileMicros(99));
    FiguresProfiler.report(Metric.P999_MICROS, percentileMicros(99.9));
    FiguresProfiler.report(Metric.MAX_MICROS, percentileMicros(100));
  }
}
