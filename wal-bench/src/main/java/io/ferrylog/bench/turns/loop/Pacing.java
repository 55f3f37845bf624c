package io.ferrylog.bench.turns.loop;

import io.ferrylog.bench.turns.Latencies;
import io.ferrylog.bench.turns.Load;
import io.ferrylog.bench.turns.Player.Work;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Commits that arrive at random, whether or not the earlier ones have returned. A free thread takes
 * the next arrival and parks until it is due, so that an arrival costs one wake-up; a dispatcher
 * would cost two. An arrival that finds no free thread is late, and its latency includes that.
 */
final class Pacing implements Driver {
  /** Time for the threads to wake before the first arrival can be due. */
  private static final long LEAD_NANOS = 2_000_000;

  private final Load load;
  private final Operation commit;
  private final int frameBytes;
  private final Bound bound;
  private final ExecutorService pool;

  /** The seed is fixed, so that all variants meet the same arrivals in a round. */
  private final Random random = new Random(1);

  Pacing(Load load, Operation commit, int frameBytes, Bound bound) {
    this.load = load;
    this.commit = commit;
    this.frameBytes = frameBytes;
    this.bound = bound;
    pool = Executors.newFixedThreadPool(load.threads());
  }

  @Override
  public Work workFor(long nanos) throws InterruptedException, ExecutionException {
    // Given their number, the arrivals of a Poisson process are independent and uniform.
    int count = (int) Math.max(1, Math.round(load.perSecond() * (nanos / 1e9)));
    long[] dueNanos = random.longs(count, 0, nanos).sorted().toArray();
    long[] latencyNanos = new long[count];
    AtomicInteger next = new AtomicInteger();
    long start = System.nanoTime() + LEAD_NANOS;
    Callable<Boolean> server = () -> serve(start, dueNanos, next, latencyNanos);
    boolean cutShort = false;
    for (Future<Boolean> task : pool.invokeAll(Collections.nCopies(load.threads(), server))) {
      cutShort |= task.get();
    }
    int served = Math.min(count, next.get());
    long elapsedNanos = System.nanoTime() - start;
    long windowNanos = cutShort ? elapsedNanos : Math.max(nanos, elapsedNanos);
    return new Work(
        served, cutShort, new Latencies(Arrays.stream(latencyNanos, 0, served), windowNanos));
  }

  /** Serves arrivals until none is left. Returns true if it stops sooner, at a full log. */
  private boolean serve(long start, long[] dueNanos, AtomicInteger next, long[] latencyNanos)
      throws IOException, InterruptedException {
    do {
      int arrival = next.getAndIncrement();
      if (arrival >= dueNanos.length) {
        return false;
      }
      long due = start + dueNanos[arrival];
      Pause.until(due);
      commit.repeat(1);
      latencyNanos[arrival] = System.nanoTime() - due;
      bound.grew(frameBytes);
    } while (!bound.isFull());
    return true;
  }

  @Override
  public void stop() {
    pool.shutdownNow();
  }
}
