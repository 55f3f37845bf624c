package io.ferrylog.bench.jmh;

import io.ferrylog.bench.log.Log;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Threads that call the log as fast as it lets them. */
public class LogBenchmark {
  @Benchmark
  public void append(Client client) throws Exception {
    client.append();
  }

  @Benchmark
  public void commit(Client client) throws Exception {
    client.commit();
  }

  @Benchmark
  public void commitAsync(Client client, Window window) throws Exception {
    window.awaitRoom();
    client.commitAsync(window);
  }

  /** Bounds the commits in flight, so that they start at the rate at which they become durable. */
  @State(Scope.Thread)
  public static class Window implements Log.Listener {
    @Param("4096")
    public int inFlight;

    private final Semaphore room = new Semaphore(0);
    private volatile @Nullable IOException failure;

    @Setup
    public void open() {
      room.release(inFlight);
    }

    void awaitRoom() throws IOException, InterruptedException {
      room.acquire();
      if (failure != null) {
        throw new IOException("a commit failed", failure);
      }
    }

    @Override
    public void durable() {
      room.release();
    }

    @Override
    public void failed(IOException cause) {
      failure = cause;
      room.release();
    }
  }
}
