package io.ferrylog;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One call on a thread of its own, which a test script watches. */
final class Actor<T> {
  /** A call without a result. */
  interface Step {
    void run() throws Exception;
  }

  private final FutureTask<T> outcome;
  private final Thread thread;

  private Actor(Callable<T> call) {
    outcome = new FutureTask<>(call);
    thread = new Thread(outcome);
    thread.setDaemon(true);
    thread.start();
  }

  static <T> Actor<T> calling(Callable<T> call) {
    return new Actor<>(call);
  }

  static Actor<Void> running(Step step) {
    return calling(
        () -> {
          step.run();
          return null;
        });
  }

  static <T> List<Actor<T>> several(int count, Callable<T> call) {
    return Stream.generate(() -> calling(call)).limit(count).toList();
  }

  /** Waits until the call sleeps, and fails the test if it ends instead. */
  Actor<T> asleep() throws Exception {
    Eventually.holds(
        "the call sleeps",
        () ->
            outcome.isDone()
                || thread.getState() == Thread.State.WAITING
                || thread.getState() == Thread.State.TIMED_WAITING);
    if (outcome.isDone()) {
      throw new AssertionError("The call did not wait, and returned " + result());
    }
    return this;
  }

  /** Returns how often the call has gone to sleep. */
  long sleeps() {
    return ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()).getWaitedCount();
  }

  Thread thread() {
    return thread;
  }

  T result() throws Exception {
    return outcome.get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  void assertFailsWith(Class<? extends Throwable> type) {
    assertThat(outcome)
        .failsWithin(Eventually.PATIENCE)
        .withThrowableOfType(ExecutionException.class)
        .withCauseInstanceOf(type);
  }
}
