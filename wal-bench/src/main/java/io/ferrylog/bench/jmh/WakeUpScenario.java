package io.ferrylog.bench.jmh;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.ferrylog.bench.baseline.LockedLog;
import io.ferrylog.bench.os.Proc;
import io.ferrylog.bench.result.Metric;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Counts how often a log's own threads wake while one thread appends at a steady rate. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
public class WakeUpScenario {
  private static final List<String> LOG_THREADS = List.of("ferrylog-", LockedLog.THREAD_PREFIX);

  /** Appends a second. With 0 the log is idle, after one commit. */
  @Param("40000")
  public double rate;

  @Benchmark
  public void trickle(Subject subject, Client client) throws Exception {
    client.commit();
    appendFor(client, subject.warmUpMillis);
    long wakeUpsBefore = Proc.wakeUpsOfThreads(LOG_THREADS);
    if (wakeUpsBefore == 0) {
      throw new IllegalStateException("no thread's name starts with one of " + LOG_THREADS);
    }
    Counters start = Counters.read(subject.directory());
    long appends = appendFor(client, subject.measureMillis);
    long wakeUps = Proc.wakeUpsOfThreads(LOG_THREADS) - wakeUpsBefore;
    FiguresProfiler.report(Metric.WAKE_UPS_IN_5_SECONDS, wakeUps * 5e3 / subject.measureMillis);
    FiguresProfiler.report(Metric.RATE, appends / start.secondsSince());
    start.reportCostSince((double) appends);
  }

  private long appendFor(Client client, long millis) throws Exception {
    long start = System.nanoTime();
    long appends = Math.round(rate * millis / 1e3);
    for (long i = 0; i < appends; i++) {
      // A sleep this short would overshoot, and the appends would come in bursts.
      while (System.nanoTime() - start < i * 1e9 / rate) {
        Thread.onSpinWait();
      }
      client.append();
    }
    OpenLoop.sleepUntil(start + MILLISECONDS.toNanos(millis));
    return appends;
  }
}
