package io.ferrylog.bench.turns.loop;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Commits a record, and waits until a tailing reader has seen it. For one thread at a time. */
final class RoundTrip implements Operation, Tailing.Listener {
  private final Operation commit;
  private final Semaphore seen = new Semaphore(0);
  private volatile @Nullable Exception failure;

  RoundTrip(Operation commit) {
    this.commit = commit;
  }

  @Override
  public void repeat(int count) throws IOException, InterruptedException {
    for (int i = 0; i < count; i++) {
      commit.repeat(1);
      seen.acquire();
      if (failure != null) {
        throw new IOException("the reader failed", failure);
      }
    }
  }

  @Override
  public void sawRecord() {
    seen.release();
  }

  @Override
  public void failed(Exception cause) {
    failure = cause;
    seen.release();
  }
}
