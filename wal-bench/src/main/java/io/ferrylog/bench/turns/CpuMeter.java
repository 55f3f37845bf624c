package io.ferrylog.bench.turns;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Sums the CPU clocks of one variant's threads: those that were born during one of its turns. A
 * thread's clock ends with it, so one that ends between {@link #start} and {@link #elapsedNanos} is
 * left out. That is what leaves out the {@link Hogs}.
 */
public final class CpuMeter {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final Set<Long> foreign = new HashSet<>();
  private Map<Long, Long> startNanos = Map.of();
  private Set<Long> own = Set.of();

  /** The CPU clock of the calling thread. */
  public static long callerNanos() {
    return THREADS.getCurrentThreadCpuTime();
  }

  /** Disowns the threads that were born since the variant's last turn. */
  void beginTurn() {
    foreign.clear();
    for (long id : THREADS.getAllThreadIds()) {
      if (!own.contains(id)) {
        foreign.add(id);
      }
    }
  }

  void start() {
    startNanos = readClocks();
  }

  /** What the variant's threads have used since {@link #start}. It ends the turn. */
  long elapsedNanos() {
    Map<Long, Long> clocks = readClocks();
    own = clocks.keySet();
    return clocks.entrySet().stream()
        .mapToLong(clock -> clock.getValue() - startNanos.getOrDefault(clock.getKey(), 0L))
        .sum();
  }

  private Map<Long, Long> readClocks() {
    Map<Long, Long> clocks = new HashMap<>();
    for (long id : THREADS.getAllThreadIds()) {
      long nanos = foreign.contains(id) ? -1 : THREADS.getThreadCpuTime(id);
      if (nanos >= 0) {
        clocks.put(id, nanos);
      }
    }
    return clocks;
  }
}
