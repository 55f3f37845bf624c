package io.ferrylog.pekko;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TurnsTest {
  private final Turns turns = new Turns();

  @Test
  void aRequestWaitsForThoseOfItsIdAloneAndOutlivesTheirFailures() {
    CompletableFuture<String> first = new CompletableFuture<>();
    CompletableFuture<String> failing = turns.take("a", () -> first);
    CompletableFuture<String> throwing =
        turns.take(
            "a",
            () -> {
              throw new IllegalStateException("thrown");
            });
    CompletableFuture<String> last = turns.take("a", () -> completedFuture("last"));
    CompletableFuture<?> all = turns.allEnded();

    assertThat(turns.take("b", () -> completedFuture("other"))).isCompletedWithValue("other");
    assertThat(List.of(failing, throwing, last, all)).noneMatch(CompletableFuture::isDone);

    first.completeExceptionally(new IOException("failed"));
    assertThat(failing).isCompletedExceptionally();
    assertThat(throwing).isCompletedExceptionally();
    assertThat(last).isCompletedWithValue("last");
    assertThat(all).isCompleted();
  }

  /** An actor may ask for any number of deletions without waiting for their replies. */
  @Test
  void aLongQueueOfRequestsThatEndAtOnceRunsInOrder() {
    int requests = 20_000;
    CompletableFuture<Boolean> first = new CompletableFuture<>();
    List<CompletableFuture<Boolean>> results = new ArrayList<>();
    List<Integer> started = new ArrayList<>();
    results.add(turns.take("a", () -> first));
    for (int i = 0; i < requests; i++) {
      int number = i;
      results.add(turns.take("a", () -> completedFuture(started.add(number))));
    }

    first.complete(true);

    assertThat(results.stream().filter(result -> !result.isDone()).count()).isZero();
    assertThat(started).isEqualTo(IntStream.range(0, requests).boxed().toList());
  }
}
