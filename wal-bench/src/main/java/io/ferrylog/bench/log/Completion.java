package io.ferrylog.bench.log;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** Turns a callback into a blocking commit. */
public final class Completion implements Log.Listener {
  private final CompletableFuture<Boolean> outcome = new CompletableFuture<>();

  private Completion() {}

  /** Calls {@link Log#commitAsync} and waits for its outcome. */
  public static void commitAndWait(Log log, byte[] record) throws Exception {
    Completion completion = new Completion();
    log.commitAsync(record, completion);
    completion.outcome.get();
  }

  @Override
  public void durable() {
    outcome.complete(true);
  }

  @Override
  public void failed(IOException cause) {
    outcome.completeExceptionally(cause);
  }
}
