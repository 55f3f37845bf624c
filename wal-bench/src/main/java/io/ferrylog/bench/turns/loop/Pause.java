package io.ferrylog.bench.turns.loop;

import java.util.concurrent.locks.LockSupport;

/** Waits without spinning, and more finely than {@link Thread#sleep} can in Java 17. */
final class Pause {
  private Pause() {}

  /** Returns once {@link System#nanoTime} has reached {@code due}. */
  static void until(long due) throws InterruptedException {
    while (!Thread.interrupted()) {
      long leftNanos = due - System.nanoTime();
      if (leftNanos <= 0) {
        return;
      }
      LockSupport.parkNanos(leftNanos);
    }
    throw new InterruptedException();
  }
}
