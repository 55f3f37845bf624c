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
  private final Map<String, CompletableFuture<Boolean>> lastEnds = new ConcurrentHashMap<>();

  /**
   * Starts a request when those before it have succeeded or failed.
   *
   * <p>An id's requests are one chain of stages, which {@code CompletableFuture} runs in a loop.
   * Were a callback to complete the next turn, a long queue could overflow the stack and never end.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Removing the entry cannot fail.
  <T extends @Nullable Object> CompletableFuture<T> take(
      String persistenceId, Supplier<CompletableFuture<T>> request) {
    CompletableFuture<CompletableFuture<Boolean>> previousEnd = new CompletableFuture<>();
    CompletableFuture<T> result =
        previousEnd.thenCompose(previous -> previous).thenCompose(unused -> request.get());
    CompletableFuture<Boolean> end = result.handle((value, failure) -> true);
    CompletableFuture<Boolean> previous = lastEnds.put(persistenceId, end);
    end.thenRun(() -> lastEnds.remove(persistenceId, end));
    previousEnd.complete(previous == null ? CompletableFuture.completedFuture(true) : previous);
    return result;
  }

  /** Returns a future that completes when all requests so far have ended. */
  CompletableFuture<@Nullable Void> allEnded() {
    return Futures.allOf(lastEnds.values());
  }
}
