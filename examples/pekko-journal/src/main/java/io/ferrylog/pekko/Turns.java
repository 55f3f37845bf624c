package io.ferrylog.pekko;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the requests of each persistence id one after another, in the order of their arrival. No
 * thread waits for a turn, and an idle id costs nothing.
 */
final class Turns {
  /** The end of the last request of each busy id. It never completes exceptionally. */
  private final Map<String, CompletableFuture<?>> lastEnds = new ConcurrentHashMap<>();

  /** Starts a request when those before it have succeeded or failed. */
  <T extends @Nullable Object> CompletableFuture<T> take(
      String persistenceId, Supplier<CompletableFuture<T>> request) {
    CompletableFuture<Boolean> end = new CompletableFuture<>();
    CompletableFuture<?> before = lastEnds.put(persistenceId, end);
    return (before == null ? CompletableFuture.completedFuture(true) : before)
        .thenCompose(unused -> request.get())
        .whenComplete(
            (value, failure) -> {
              lastEnds.remove(persistenceId, end);
              end.complete(true);
            });
  }

  /** Returns a future that completes when all requests so far have ended. */
  CompletableFuture<@Nullable Void> allEnded() {
    return Futures.allOf(lastEnds.values());
  }
}
