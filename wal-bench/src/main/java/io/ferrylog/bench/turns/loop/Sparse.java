package io.ferrylog.bench.turns.loop;

import io.ferrylog.bench.turns.CpuMeter;
import io.ferrylog.bench.turns.Latencies;
import io.ferrylog.bench.turns.Player.Work;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;

/**
 * One thread commits at even intervals, and parks in between. A commit's latency and CPU time run
 * from its call to its return, so neither includes the pacing.
 */
final class Sparse implements Driver {
  private final long intervalNanos;
  private final Operation commit;
  private final int frameBytes;
  private final Bound bound;
  private final ExecutorService committer = Executors.newSingleThreadExecutor();

  Sparse(int perSecond, Operation commit, int frameBytes, Bound bound) {
    intervalNanos = 1_000_000_000L / perSecond;
    this.commit = commit;
    this.frameBytes = frameBytes;
    this.bound = bound;
  }

  /** Commits back to back, since sparse commits alone are too few to get their code compiled. */
  Sparse warmedUp(long nanos) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + nanos;
    while (System.nanoTime() - deadline < 0) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      commit.repeat(1);
      bound.grew(frameBytes);
    }
    return this;
  }

  @Override
  public Work workFor(long nanos) throws InterruptedException, ExecutionException {
    return committer.submit(() -> commitFor(nanos)).get();
  }

  private Work commitFor(long nanos) throws IOException, InterruptedException {
    long cpuStart = CpuMeter.callerNanos();
    long commitCpuNanos = 0;
    LongStream.Builder latencyNanos = LongStream.builder();
    long start = System.nanoTime();
    long dueNanos = 0;
    do {
      Pause.until(start + dueNanos);
      long cpuAtCall = CpuMeter.callerNanos();
      long called = System.nanoTime();
      commit.repeat(1);
      long returned = System.nanoTime();
      commitCpuNanos += CpuMeter.callerNanos() - cpuAtCall;
      latencyNanos.add(returned - called);
      bound.grew(frameBytes);
      // Lost time is not made up: the commits of a burst would not be sparse.
      dueNanos = Math.max(dueNanos + intervalNanos, returned - start);
    } while (dueNanos < nanos && !bound.isFull());
    Latencies latencies = new Latencies(latencyNanos.build(), dueNanos);
    long pacingCpuNanos = CpuMeter.callerNanos() - cpuStart - commitCpuNanos;
    return new Work(latencies.count(), dueNanos < nanos, latencies, pacingCpuNanos);
  }

  @Override
  public void stop() {
    committer.shutdownNow();
  }
}
