package io.ferrylog.examples.integrations;

import io.ferrylog.Wal;
import io.ferrylog.WalStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** Binds a log's stats to Micrometer. The registry reads them, so an append pays nothing. */
public final class WalMetrics implements MeterBinder {
  private final Wal wal;
  private final Tags tags;

  /** Takes the name that tells this log's meters from those of others, as the tag {@code log}. */
  public WalMetrics(Wal wal, String name) {
    this.wal = wal;
    this.tags = Tags.of("log", name);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    gauge(registry, "ferrylog.retained.bytes", WalStats::retainedBytes);
    gauge(registry, "ferrylog.unforced.bytes", stats -> stats.nextLsn() - stats.durableLsn());
    gauge(registry, "ferrylog.segments", WalStats::segments);
    gauge(registry, "ferrylog.pending.futures", WalStats::pendingFutures);
    gauge(registry, "ferrylog.disk.bytes", WalStats::diskBytes);
    gauge(registry, "ferrylog.failed", stats -> stats.failed() ? 1 : 0);
    gauge(registry, "ferrylog.full", stats -> stats.full() ? 1 : 0);
    gauge(registry, "ferrylog.archive.lag.bytes", WalStats::archiveLagBytes);
    timeGauge(registry, "ferrylog.archive.lag", tags, WalStats::archiveLagTime);
    timeGauge(registry, "ferrylog.force.current", tags, WalStats::currentForceTime);
    for (double quantile : new double[] {0.5, 0.99, 0.999}) {
      Tags of = tags.and("quantile", Double.toString(quantile));
      timeGauge(registry, "ferrylog.commit.latency", of, stats -> stats.commitLatency(quantile));
      timeGauge(registry, "ferrylog.force.latency", of, stats -> stats.forceLatency(quantile));
    }
    counter(registry, "ferrylog.archive.failures", WalStats::archiveFailures);
    counter(registry, "ferrylog.commits", WalStats::commits);
    counter(registry, "ferrylog.writes", WalStats::writes);
    counter(registry, "ferrylog.written.bytes", WalStats::bytesWritten);
    counter(registry, "ferrylog.stalls", WalStats::stalls);
    FunctionTimer.builder(
            "ferrylog.forces",
            wal,
            log -> log.stats().forces(),
            log -> log.stats().totalForceTime().toNanos(),
            TimeUnit.NANOSECONDS)
        .tags(tags)
        .register(registry);
  }

  private void gauge(MeterRegistry registry, String name, ToDoubleFunction<WalStats> figure) {
    Gauge.builder(name, wal, log -> figure.applyAsDouble(log.stats()))
        .tags(tags)
        .register(registry);
  }

  private void timeGauge(
      MeterRegistry registry, String name, Tags of, Function<WalStats, Duration> figure) {
    TimeGauge.builder(name, wal, TimeUnit.NANOSECONDS, log -> figure.apply(log.stats()).toNanos())
        .tags(of)
        .register(registry);
  }

  private void counter(MeterRegistry registry, String name, ToDoubleFunction<WalStats> figure) {
    FunctionCounter.builder(name, wal, log -> figure.applyAsDouble(log.stats()))
        .tags(tags)
        .register(registry);
  }
}
