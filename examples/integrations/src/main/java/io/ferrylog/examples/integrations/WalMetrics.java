package io.ferrylog.examples.integrations;

import io.ferrylog.Wal;
import io.ferrylog.WalStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.TimeUnit;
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

  private void counter(MeterRegistry registry, String name, ToDoubleFunction<WalStats> figure) {
    FunctionCounter.builder(name, wal, log -> figure.applyAsDouble(log.stats()))
        .tags(tags)
        .register(registry);
  }
}
