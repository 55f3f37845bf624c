package io.ferrylog.bench.jmh;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.bench.result.Metric;
import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Times {@code Wal.open} on a large log whose writer was killed. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
public class ReopenScenario {
  private static final int KILLS = 5;

  @Param("1024")
  public long logMebibytes;

  /** The first writer fills the log. The figure is the median of the opens after each kill. */
  @Benchmark
  public void reopen(Subject subject) throws IOException, InterruptedException {
    WalOptions options = subject.ferrylogOptions();
    Latencies opens = new Latencies();
    for (int kill = 0; kill < KILLS; kill++) {
      DoomedWriter.runAndKill(subject, kill == 0 ? logMebibytes << 20 : 0);
      long start = System.nanoTime();
      try (Wal wal = Wal.open(subject.directory(), options)) {
        opens.addSince(start);
        if (wal.stats().retainedBytes() < logMebibytes << 20) {
          throw new IllegalStateException("the log kept " + wal.stats().retainedBytes() + " bytes");
        }
      }
    }
    FiguresProfiler.report(Metric.OPEN_MILLIS, opens.percentileMicros(50) / 1e3);
    FiguresProfiler.report(Metric.MAX_MICROS, opens.percentileMicros(100));
  }
}
