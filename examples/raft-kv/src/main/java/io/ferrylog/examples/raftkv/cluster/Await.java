package io.ferrylog.examples.raftkv.cluster;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** Tries again while a cluster starts, elects or catches up, but not for ever. */
final class Await {
  private static final Duration PATIENCE = Duration.ofSeconds(90);
  private static final long PAUSE_MILLIS = 50;

  /** Throws an {@link IOException} to be tried again. */
  interface Attempt<T> {
    T run() throws IOException, InterruptedException;
  }

  private Await() {}

  /** Returns the result of the first attempt that has one. */
  static <T> T present(String what, Attempt<Optional<T>> attempt) throws InterruptedException {
    long start = System.nanoTime();
    IOException lastFailure = null;
    while (System.nanoTime() - start < PATIENCE.toNanos()) {
      try {
        Optional<T> result = attempt.run();
        if (result.isPresent()) {
          return result.get();
        }
      } catch (IOException e) {
        lastFailure = e;
      }
      Thread.sleep(PAUSE_MILLIS);
    }
    throw new IllegalStateException(
        "Waited " + PATIENCE.toSeconds() + " s for " + what, lastFailure);
  }

  /** Returns the result of the first attempt that does not throw. */
  static <T> T result(String what, Attempt<T> attempt) throws InterruptedException {
    return present(what, () -> Optional.of(attempt.run()));
  }

  static void until(String what, Attempt<Boolean> condition) throws InterruptedException {
    present(what, () -> Optional.of(condition.run()).filter(holds -> holds));
  }
}
