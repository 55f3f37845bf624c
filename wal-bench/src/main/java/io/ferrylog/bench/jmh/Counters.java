package io.ferrylog.bench.jmh;

import io.ferrylog.bench.os.DeviceTraffic;
import io.ferrylog.bench.os.Proc;
import io.ferrylog.bench.os.SyncHook;
import io.ferrylog.bench.result.Metric;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;

/** What the process and its disk had done at one moment. */
record Counters(
    Path directory,
    long nanos,
    long syncs,
    long cpuMicros,
    long wakeUps,
    long writeCalls,
    long compileMillis,
    DeviceTraffic device) {
  static Counters read(Path directory) throws IOException {
    DeviceTraffic device = DeviceTraffic.under(directory);
    long writeCalls = Proc.writeCalls();
    return new Counters(
        directory,
        System.nanoTime(),
        SyncHook.syncs(),
        SyncHook.cpuMicros(),
        SyncHook.wakeUps(),
        writeCalls,
        ManagementFactory.getCompilationMXBean().getTotalCompilationTime(),
        device);
  }

  double secondsSince() {
    return (System.nanoTime() - nanos) / 1e9;
  }

  /** Reports what the {@code operations} made since this reading have cost. */
  void reportCostSince(double operations) throws IOException {
    Counters now = read(directory);
    double newSyncs = (double) (now.syncs - syncs);
    FiguresProfiler.report(Metric.SYNCS_PER_SECOND, newSyncs * 1e9 / (now.nanos - nanos));
    double millis = (now.nanos - nanos) / 1e6;
    FiguresProfiler.report(
        Metric.JIT_PERCENT, 100.0 * (now.compileMillis - compileMillis) / millis);
    FiguresProfiler.report(Metric.OPS_PER_SYNC, operations / newSyncs);
    FiguresProfiler.report(Metric.WRITES_PER_SYNC, (now.writeCalls - writeCalls) / newSyncs);
    FiguresProfiler.report(
        Metric.FLUSHES_PER_SYNC, (now.device.flushes() - device.flushes()) / newSyncs);
    FiguresProfiler.report(Metric.CPU_MICROS, (now.cpuMicros - cpuMicros) / operations);
    FiguresProfiler.report(Metric.WAKE_UPS_PER_OP, (now.wakeUps - wakeUps) / operations);
    FiguresProfiler.report(
        Metric.DEVICE_BYTES, (now.device.bytesWritten() - device.bytesWritten()) / operations);
  }
}
