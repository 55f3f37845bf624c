package io.ferrylog.bench.jmh;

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

  private @Nullable Counters start;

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
    double rate = operations / since.secondsSince();
    report(Metric.RATE, rate);
    int recordBytes = Integer.parseInt(benchmark.getParam("recordBytes"));
    report(Metric.MEGABYTES_PER_SECOND, rate * recordBytes / 1e6);
    since.reportCostSince(operations);
  }
}
