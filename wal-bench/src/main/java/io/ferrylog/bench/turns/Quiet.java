package io.ferrylog.bench.turns;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;

/** Waits for background work to end. It watches every thread that is younger than itself. */
final class Quiet {
  static final long LIMIT_NANOS = SECONDS.toNanos(5);

  private static final long WINDOW_NANOS = MILLISECONDS.toNanos(20);
  private static final long IDLE_CPU_NANOS = WINDOW_NANOS / 20;

  private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
  private final Set<Long> older =
      Arrays.stream(threads.getAllThreadIds()).boxed().collect(Collectors.toSet());

  /** Returns how long the threads stayed busy: {@link #LIMIT_NANOS} or more if they still are. */
  long await() throws InterruptedException {
    long start = System.nanoTime();
    long busyNanos = 0;
    while (busyNanos < LIMIT_NANOS && !staysQuietForWindow()) {
      busyNanos = System.nanoTime() - start;
    }
    return busyNanos;
  }

  private boolean staysQuietForWindow() throws InterruptedException {
    long[] ids =
        Arrays.stream(threads.getAllThreadIds()).filter(id -> !older.contains(id)).toArray();
    long before = cpuNanos(ids);
    NANOSECONDS.sleep(WINDOW_NANOS);
    // The sum falls if a thread has ended, which is activity too.
    return Math.abs(cpuNanos(ids) - before) < IDLE_CPU_NANOS && !anyRunnable(ids);
  }

  private long cpuNanos(long[] ids) {
    return Arrays.stream(ids).map(id -> Math.max(0, threads.getThreadCpuTime(id))).sum();
  }

  /** A thread that waits for the disk uses no CPU time, but Java counts it as runnable. */
  private boolean anyRunnable(long[] ids) {
    for (ThreadInfo thread : threads.getThreadInfo(ids)) {
      if (thread != null && thread.getThreadState() == Thread.State.RUNNABLE) {
        return true;
      }
    }
    return false;
  }
}
