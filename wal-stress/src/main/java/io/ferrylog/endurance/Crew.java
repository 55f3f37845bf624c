package io.ferrylog.endurance;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;

/** A thread for each job, from its start until the crew is stopped. */
final class Crew {
  private static final long PATIENCE_MILLIS = 60_000;

  private final List<Thread> threads = new ArrayList<>();
  private final Map<String, LongAdder> steps = new TreeMap<>();
  private final Map<String, Long> stepsAtLastCheck = new TreeMap<>();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private volatile boolean stopping;

  void start(String name, Job job, SplittableRandom random) {
    LongAdder count = new LongAdder();
    steps.put(name, count);
    Thread thread = new Thread(() -> repeat(job, random, count), name);
    thread.setDaemon(true);
    thread.start();
    threads.add(thread);
  }

  private void repeat(Job job, SplittableRandom random, LongAdder count) {
    try {
      for (; !stopping; count.increment()) {
        job.step(random);
      }
    } catch (Throwable e) {
      failures.add(e);
    }
  }

  /** Throws if a job has failed, or has made no step since the last call. */
  void checkProgress() {
    checkFailures();
    steps.forEach(
        (name, count) -> {
          if (count.sum() == stepsAtLastCheck.getOrDefault(name, 0L)) {
            throw new IllegalStateException("The " + name + " stand still");
          }
          stepsAtLastCheck.put(name, count.sum());
        });
  }

  private void checkFailures() {
    if (!failures.isEmpty()) {
      throw new IllegalStateException("A job has failed", failures.peek());
    }
  }

  void stop() throws InterruptedException {
    stopping = true;
    for (Thread thread : threads) {
      thread.join(PATIENCE_MILLIS);
      if (thread.isAlive()) {
        throw new IllegalStateException("The " + thread.getName() + " hang");
      }
    }
    checkFailures();
  }

  @Override
  public String toString() {
    return steps.toString();
  }
}
