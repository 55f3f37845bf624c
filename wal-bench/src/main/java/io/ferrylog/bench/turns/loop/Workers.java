package io.ferrylog.bench.turns.loop;

import io.ferrylog.bench.turns.Player.Work;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Threads that repeat an operation as fast as they can. */
final class Workers implements Driver {
  /** Threads report their bytes in lumps, so that they share no hot counter. */
  private static final int LUMP_BYTES = 256 << 10;

  private final int threads;
  private final int batch;
  private final long batchBytes;
  private final Operation operation;
  private final Bound bound;
  private final ExecutorService pool;

  /** {@code batch} operations are done at a time, and each adds {@code frameBytes} to the log. */
  Workers(int threads, Operation operation, int batch, int frameBytes, Bound bound) {
    this.threads = threads;
    this.operation = operation;
    this.batch = batch;
    this.bound = bound;
    batchBytes = (long) batch * frameBytes;
    pool = Executors.newFixedThreadPool(threads);
  }

  @Override
  public Work workFor(long nanos) throws InterruptedException, ExecutionException {
    long deadline = System.nanoTime() + nanos;
    List<Callable<Work>> tasks = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      tasks.add(() -> workUntil(deadline));
    }
    long operations = 0;
    boolean cutShort = false;
    for (Future<Work> task : pool.invokeAll(tasks)) {
      operations += task.get().operations();
      cutShort |= task.get().cutShort();
    }
    return new Work(operations, cutShort);
  }

  private Work workUntil(long deadline) throws IOException, InterruptedException {
    long operations = 0;
    long unreportedBytes = 0;
    boolean full = false;
    do {
      operation.repeat(batch);
      operations += batch;
      unreportedBytes += batchBytes;
      if (unreportedBytes >= LUMP_BYTES) {
        bound.grew(unreportedBytes);
        unreportedBytes = 0;
        full = bound.isFull();
      }
    } while (!full && System.nanoTime() - deadline < 0 && !Thread.currentThread().isInterrupted());
    bound.grew(unreportedBytes);
    operation.drain();
    return new Work(operations, full);
  }

  @Override
  public void stop() {
    pool.shutdownNow();
  }
}
