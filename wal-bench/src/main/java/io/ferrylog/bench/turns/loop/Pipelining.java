package io.ferrylog.bench.turns.loop;

import io.ferrylog.Wal;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Commits that are told of by callback, with a bound on those in flight. */
final class Pipelining implements Operation {
  private final Wal wal;
  private final byte[] record;
  private final int inFlight;
  private final Semaphore room;
  private final BiConsumer<@Nullable Void, @Nullable Throwable> callback = this::settle;
  private volatile @Nullable Throwable failure;

  Pipelining(Wal wal, byte[] record, int inFlight) {
    this.wal = wal;
    this.record = record;
    this.inFlight = inFlight;
    room = new Semaphore(inFlight);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The callback hears of both outcomes.
  public void repeat(int count) throws IOException, InterruptedException {
    for (int i = 0; i < count; i++) {
      room.acquire();
      wal.syncAsync(wal.append(record)).whenComplete(callback);
    }
  }

  private void settle(@Nullable Void unused, @Nullable Throwable error) {
    if (error != null) {
      failure = error;
    }
    room.release();
  }

  @Override
  public void drain() throws IOException, InterruptedException {
    room.acquire(inFlight);
    room.release(inFlight);
    if (failure != null) {
      throw new IOException("a commit failed", failure);
    }
  }
}
