package io.ferrylog.bench.rounds;

import io.ferrylog.bench.turns.Latencies;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Threads that make one call in a loop, each with a payload of its own. */
public final class Callers {
  public interface Call {
    void make(ByteBuffer payload) throws IOException;
  }

  public interface Task {
    void run() throws IOException, InterruptedException;
  }

  private final List<CompletableFuture<Long>> counts = new ArrayList<>();
  private final long startNanos = System.nanoTime();
  private volatile boolean stopping;

  public Callers(int threads, Supplier<Call> calls) {
    for (int i = 0; i < threads; i++) {
      Call call = calls.get();
      counts.add(CompletableFuture.supplyAsync(() -> loop(call), task -> new Thread(task).start()));
    }
  }

  private long loop(Call call) {
    ByteBuffer payload = ByteBuffer.allocate(Setting.ENTRY_BYTES);
    ThreadLocalRandom.current().nextBytes(payload.array());
    long count = 0;
    try {
      for (; !stopping; count++) {
        call.make(payload);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return count;
  }

  /** Stops them, and returns their calls a second, counting the time that {@code drain} takes. */
  public double stop(Task drain) throws IOException, InterruptedException {
    stopping = true;
    long calls = counts.stream().mapToLong(CompletableFuture::join).sum();
    drain.run();
    return (double) calls * 1e9 / (double) (System.nanoTime() - startNanos);
  }

  /** Times each call of some threads, for as long as {@code meanwhile} takes. */
  public static Latencies time(int threads, Call call, Task meanwhile)
      throws IOException, InterruptedException {
    List<LongStream.Builder> nanos = new ArrayList<>();
    Callers callers =
        new Callers(
            threads,
            () -> {
              LongStream.Builder own = LongStream.builder();
              nanos.add(own);
              return payload -> {
                long startNanos = System.nanoTime();
                call.make(payload);
                own.add(System.nanoTime() - startNanos);
              };
            });
    try {
      meanwhile.run();
    } finally {
      callers.stop(() -> {});
    }
    return new Latencies(
        nanos.stream().flatMapToLong(LongStream.Builder::build),
        System.nanoTime() - callers.startNanos);
  }
}
