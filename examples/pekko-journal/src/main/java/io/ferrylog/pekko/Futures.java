package io.ferrylog.pekko;

import java.util.Collection;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Carries checked exceptions into and out of {@link CompletableFuture}s. */
final class Futures {
  private Futures() {}

  /** Calls code inside a stage, which then fails with whatever the code throws. */
  static <T> T call(Callable<T> code) {
    try {
      return code.call();
    } catch (Exception e) {
      throw new CompletionException(e);
    }
  }

  /** Returns what was thrown, without the wrapper that a later stage sees. */
  static Throwable causeOf(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }

  static CompletableFuture<@Nullable Void> allOf(
      Collection<? extends CompletableFuture<?>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
  }
}
