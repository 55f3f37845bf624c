package io.ferrylog.bench.jmh;

import io.ferrylog.bench.log.Log;
import io.ferrylog.bench.os.SyncHook;
import io.ferrylog.bench.result.Metric;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/**
 * Carries figures out of a forked JVM, each under the name of its {@link Metric}. For a throughput
 * benchmark it reads the {@link Counters} around JMH's iteration. A single-shot benchmark is a
 * scenario that keeps its own time, and calls {@link #report} itself.
 */
public final class FiguresProfiler implements InternalProfiler {
  private static final Map<Metric, Double> FIGURES = new ConcurrentHashMap<>();

  private static volatile @Nullable Log appendedTo;

  private @Nullable Counters start;

  /**
   * Has each iteration end by draining {@code log}, on the clock. So the measured iteration starts
   * with nothing left of the warm-up, and is credited with no byte that the device has not taken.
   */
  static void chargeForDraining(Log log) {
    appendedTo = log;
  }

  /** Adds a figure to the results of the running iteration, unless it has no finite value. */
  static void report(Metric metric, double value) {
    if (Double.isFinite(value)) {
      FIGURES.put(metric, value);
    }
  }

  @Override
  public String getDescription() {
    return "Syncs, CPU time, wake-ups and device traffic";
  }

  @Override
  public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
    SyncHook.link();
    FIGURES.clear();
    try {
      start = Counters.read(Path.of(benchmark.getParam("directory")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Collection<ScalarResult> afterIteration(
      BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
    if (benchmark.getMode() == Mode.Throughput && result.getMetadata() != null) {
      try {
        reportThroughput(benchmark, (double) result.getMetadata().getAllOps());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    List<ScalarResult> results = new ArrayList<>();
    FIGURES.forEach(
        (metric, value) ->
            results.add(
                new ScalarResult(metric.name(), value, metric.heading(), AggregationPolicy.AVG)));
    return results;
  }

  /**
   * JMH's own score adds up rates that each thread takes over a window of its own. With more
   * threads than cores those windows differ, and the sum can be several times the truth.
   */
  private void reportThroughput(BenchmarkParams benchmark, double operations) throws IOException {
    Counters since = Objects.requireNonNull(start);
    double seconds = since.secondsSince();
    Log log = appendedTo;
    if (log != null) {
      double appendingSeconds = seconds;
      drain(log);
      seconds = since.secondsSince();
      report(Metric.DRAIN_PERCENT, 100 * (1 - appendingSeconds / seconds));
    }
    double rate = operations / seconds;
    report(Metric.RATE, rate);
    int recordBytes = Integer.parseInt(benchmark.getParam("recordBytes"));
    report(Metric.MEGABYTES_PER_SECOND, rate * recordBytes / 1e6);
    since.reportCostSince(operations);
  }

  private static void drain(Log log) throws IOException {
    try {
      log.drain();
    } catch (Exception e) {
      throw new IOException("the log could not be drained", e);
    }
  }
}
