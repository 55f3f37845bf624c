package io.ferrylog.bench.turns.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.ferrylog.bench.turns.Latencies;
import io.ferrylog.bench.turns.Player.Work;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;

/** Many threads commit for half a slice. Then one of them goes on alone, and is timed. */
final class Dropping implements Driver {
  private static final long ALONE_NANOS = MILLISECONDS.toNanos(200);

  private final Operation commit;
  private final int frameBytes;
  private final Bound bound;
  private final Workers crowd;
  private final ExecutorService survivor = Executors.newSingleThreadExecutor();

  Dropping(int threads, Operation commit, int frameBytes, Bound bound) {
    this.commit = commit;
    this.frameBytes = frameBytes;
    this.bound = bound;
    crowd = new Workers(threads - 1, commit, 1, frameBytes, bound);
  }

  @Override
  public Work workFor(long nanos) throws InterruptedException, ExecutionException {
    long drop = System.nanoTime() + nanos / 2;
    Future<Work> outlasting = survivor.submit(() -> outlast(drop));
    Work many = crowd.workFor(drop - System.nanoTime());
    Work one = outlasting.get();
    return new Work(
        many.operations() + one.operations(), many.cutShort() || one.cutShort(), one.latencies());
  }

  /**
   * The timing starts as the others begin no more commits. Were it to wait until they have all
   * returned, it could miss the first commit that waits for them in vain.
   */
  private Work outlast(long drop) throws IOException, InterruptedException {
    long untimed = 0;
    for (; System.nanoTime() - drop < 0 && !bound.isFull(); untimed++) {
      commitOne();
    }
    LongStream.Builder nanos = LongStream.builder();
    long start = System.nanoTime();
    long now = start;
    do {
      long before = now;
      commitOne();
      now = System.nanoTime();
      nanos.add(now - before);
    } while (now - start < ALONE_NANOS && !bound.isFull());
    Latencies alone = new Latencies(nanos.build(), now - start);
    return new Work(untimed + alone.count(), now - start < ALONE_NANOS, alone);
  }

  private void commitOne() throws IOException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    commit.repeat(1);
    bound.grew(frameBytes);
  }

  @Override
  public void stop() {
    crowd.stop();
    survivor.shutdownNow();
  }
}
