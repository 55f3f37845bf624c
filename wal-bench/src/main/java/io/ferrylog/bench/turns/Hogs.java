package io.ferrylog.bench.turns;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Threads that compete for the cores during one slice. */
final class Hogs {
  private final List<Thread> threads = new ArrayList<>();
  private final Semaphore started = new Semaphore(0);
  private volatile boolean stopped;

  /** Returns once all of them spin. Call {@link #stop} even if this throws. */
  void start(int count) throws InterruptedException {
    for (int i = 0; i < count; i++) {
      Thread thread = new Thread(this::spin, "hog-" + i);
      thread.setDaemon(true);
      thread.start();
      threads.add(thread);
    }
    started.acquire(count);
  }

  private void spin() {
    started.release();
    while (!stopped) {
      // No onSpinWait: a hypervisor may take that as an offer to give up the core.
    }
  }

  /** Returns once all of them have ended. */
  void stop() throws InterruptedException {
    stopped = true;
    for (Thread thread : threads) {
      thread.join();
    }
  }
}
