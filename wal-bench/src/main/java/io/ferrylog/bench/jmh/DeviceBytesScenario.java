package io.ferrylog.bench.jmh;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.ferrylog.Wal;
import io.ferrylog.WalReader;
import io.ferrylog.bench.os.DeviceTraffic;
import io.ferrylog.bench.result.Metric;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.stream.DoubleStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;

/**
 * What the device is sent while one small commit runs. The median is the commit's own cost. The
 * mean also holds the log's background work, and whatever else writes to that device.
 */
@BenchmarkMode(Mode.SingleShotTime)
public class DeviceBytesScenario {
  private static final int EARLIER_RECORDS = 100_000;

  @Benchmark
  public void running(Subject subject, Client client) throws Exception {
    measure(
        subject,
        () -> {
          client.commit();
          return null;
        });
  }

  /** The log is replayed first, as a database would, which shapes what the page cache holds. */
  @Benchmark
  public void reopened(Subject subject) throws Exception {
    byte[] record = subject.newRecord();
    try (Wal wal = Wal.open(subject.directory(), subject.ferrylogOptions())) {
      for (int i = 0; i < EARLIER_RECORDS; i++) {
        wal.append(record);
      }
    }
    try (Wal wal = Wal.open(subject.directory(), subject.ferrylogOptions())) {
      replay(wal);
      measure(subject, () -> wal.commit(record));
    }
  }

  private static void replay(Wal wal) throws IOException {
    int records = 0;
    try (WalReader reader = wal.reader()) {
      while (reader.next()) {
        records++;
      }
    }
    if (records != EARLIER_RECORDS) {
      throw new IllegalStateException("replayed " + records + " of " + EARLIER_RECORDS);
    }
  }

  private static void measure(Subject subject, Callable<?> commit) throws Exception {
    DoubleStream.Builder costs = DoubleStream.builder();
    Counters start = Counters.read(subject.directory());
    if (Double.isNaN(start.device().bytesWritten())) {
      throw new IllegalStateException(subject.directory + " is on no block device; choose --dir");
    }
    do {
      double before = DeviceTraffic.under(subject.directory()).bytesWritten();
      commit.call();
      costs.add(DeviceTraffic.under(subject.directory()).bytesWritten() - before);
    } while (System.nanoTime() - start.nanos() < MILLISECONDS.toNanos(subject.measureMillis));
    double[] sorted = costs.build().sorted().toArray();
    start.reportCostSince(sorted.length);
    FiguresProfiler.report(Metric.MEDIAN_DEVICE_BYTES, sorted[sorted.length / 2]);
  }
}
