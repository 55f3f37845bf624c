package io.ferrylog.bench.suite;

import io.ferrylog.bench.jmh.CommitterScenarios;
import java.util.Map;
import java.util.TreeMap;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;

/** A JMH benchmark with its thread count and parameters. */
public record Workload(Class<?> type, String method, int threads, Map<String, String> params) {
  static Workload of(Class<?> type, String method) {
    return new Workload(type, method, 1, Map.of());
  }

  Workload onThreads(int count) {
    return new Workload(type, method, count, params);
  }

  Workload with(String param, Object value) {
    Map<String, String> more = new TreeMap<>(params);
    more.put(param, value.toString());
    return new Workload(type, method, threads, more);
  }

  /** Whether records are only appended, and nobody waits for a sync. */
  boolean isAsync() {
    return Boolean.parseBoolean(params.get("async"));
  }

  /** Whether nobody gives up old files. */
  boolean isGrowing() {
    return "false".equals(params.get("recycling"));
  }

  /** Whether it reads a log back. */
  boolean isReplay() {
    return method.equals("replay");
  }

  /** Whether commits are told of by callback. */
  boolean isPipelined() {
    return method.equals("commitAsync");
  }

  /** Whether its JVM is confined to one core. */
  boolean isOnOneCore() {
    return Boolean.parseBoolean(params.get("oneCore"));
  }

  /** Whether each operation is a commit. */
  boolean commits() {
    return method.startsWith("commit") || type == CommitterScenarios.class;
  }

  /** Whether commits arrive on a schedule, whatever became of the earlier ones. */
  boolean isOpenLoop() {
    return method.equals("openLoop");
  }

  /** Whether it runs once and keeps its own time, and not in JMH's loop. */
  boolean isScenario() {
    BenchmarkMode mode = type.getAnnotation(BenchmarkMode.class);
    return mode != null && mode.value()[0] == Mode.SingleShotTime;
  }

  /** What the slow disk adds to each sync. */
  long syncMicros() {
    return Long.parseLong(params.getOrDefault("syncMicros", "0"));
  }

  /** How large a log it writes before it measures. */
  long logMebibytes() {
    return Long.parseLong(params.getOrDefault("logMebibytes", "0"));
  }

  /** The most commits that can be waiting at once, and so the most that one sync can cover. */
  int maxWaiting() {
    String waiting = params.getOrDefault("inFlight", params.get("committers"));
    return waiting == null ? threads : Integer.parseInt(waiting);
  }
}
