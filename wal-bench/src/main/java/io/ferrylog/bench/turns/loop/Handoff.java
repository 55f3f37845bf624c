package io.ferrylog.bench.turns.loop;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Has a thread of its own do one caller's operations. Both sides park, and neither spins. */
final class Handoff implements Operation {
  private final Operation operation;
  private final Thread thread = new Thread(this::serve, "handoff");

  /** The caller whose operation is not done yet. */
  private volatile @Nullable Thread waiter;

  private volatile @Nullable Exception failure;

  Handoff(Operation operation) {
    this.operation = operation;
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void repeat(int count) throws IOException, InterruptedException {
    for (int i = 0; i < count; i++) {
      waiter = Thread.currentThread();
      LockSupport.unpark(thread);
      while (waiter != null) {
        LockSupport.park();
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
      }
      if (failure != null) {
        throw new IOException("an operation that was handed off failed", failure);
      }
    }
  }

  private void serve() {
    while (!Thread.currentThread().isInterrupted()) {
      Thread caller = waiter;
      if (caller == null) {
        LockSupport.park();
        continue;
      }
      try {
        operation.repeat(1);
      } catch (InterruptedException e) {
        return;
      } catch (IOException | RuntimeException e) {
        failure = e;
      }
      waiter = null;
      LockSupport.unpark(caller);
    }
  }

  void stop() throws InterruptedException {
    thread.interrupt();
    thread.join();
  }
}
