package io.ferrylog.internal.simulation;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/**
 * Something that happens once, to the nth matching call. The count starts at 1, with the first such
 * call after {@link MemoryDisk#intercept}.
 */
public sealed class Fault implements Interceptor permits Stall {
  private static final Duration HANG_GUARD = Duration.ofMinutes(1);

  /** What a fault does to its call. */
  interface Action {
    Action NONE = call -> {};

    void run(Call call) throws IOException;
  }

  private final AtomicLong callsLeft;
  private final Predicate<Call> matches;
  private final Action beforeEffect;
  private final Action afterEffect;
  private final CountDownLatch fired = new CountDownLatch(1);
  private volatile Call victim;

  Fault(long nth, Predicate<Call> matches, Action beforeEffect, Action afterEffect) {
    if (nth < 1) {
      throw new IllegalArgumentException("Calls count from 1, but nth is " + nth);
    }
    this.callsLeft = new AtomicLong(nth);
    this.matches = matches;
    this.beforeEffect = beforeEffect;
    this.afterEffect = afterEffect;
  }

  /** The call throws an {@link IOException} instead of taking effect. */
  public static Fault fail(long nth, Predicate<Call> matches) {
    return new Fault(nth, matches, Fault::throwError, Action.NONE);
  }

  /** The call takes effect, and throws an {@link IOException} all the same. */
  public static Fault failAfter(long nth, Predicate<Call> matches) {
    return new Fault(nth, matches, Action.NONE, Fault::throwError);
  }

  /** The read or write moves at most so many bytes. */
  public static Fault shorten(long nth, Predicate<Call> matches, int bytes) {
    return new Fault(nth, matches, call -> call.shortenTo(bytes), Action.NONE);
  }

  /** The disk {@linkplain MemoryDisk#halt halts} before the call takes effect. */
  public static Fault crashBefore(long nth, Predicate<Call> matches) {
    return new Fault(nth, matches, Fault::halt, Action.NONE);
  }

  /**
   * The disk {@linkplain MemoryDisk#halt halts} inside the call: a write has stored this fraction
   * of its bytes, and any other call has taken effect but not returned.
   */
  public static Fault crashDuring(long nth, Predicate<Call> matches, double fraction) {
    Action tear =
        call -> {
          if (call.operation() == Operation.WRITE) {
            call.shortenTo((int) (call.length() * fraction));
          }
        };
    return new Fault(nth, matches, tear, Fault::halt);
  }

  /** Returns whether the call has reached the point where the fault strikes. */
  public boolean hasFired() {
    return fired.getCount() == 0;
  }

  /** Waits until the fault strikes and returns its call; fails the test after a minute. */
  public Call awaitFired() throws InterruptedException {
    if (!fired.await(HANG_GUARD.toNanos(), TimeUnit.NANOSECONDS)) {
      throw new AssertionError("The fault still waits for " + callsLeft + " matching calls");
    }
    return victim;
  }

  @Override
  public void before(Call call) throws IOException {
    if (matches.test(call) && callsLeft.decrementAndGet() == 0) {
      victim = call;
      if (afterEffect == Action.NONE) {
        fired.countDown();
      }
      beforeEffect.run(call);
    }
  }

  @Override
  public void after(Call call) throws IOException {
    if (call == victim) {
      fired.countDown();
      afterEffect.run(call);
    }
  }

  private static void throwError(Call call) throws IOException {
    throw new IOException("Injected I/O error: " + call);
  }

  private static void halt(Call call) {
    call.disk().halt();
  }
}
