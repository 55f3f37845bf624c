package io.ferrylog.internal.simulation;

import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Holds the nth matching call until it is released or closed, or the disk halts. An interrupt does
 * not end the wait. Other calls go on meanwhile.
 */
public final class Stall extends Fault implements AutoCloseable {
  private final CompletableFuture<Void> released;

  private Stall(
      long nth,
      Predicate<Call> matches,
      Action beforeEffect,
      Action afterEffect,
      CompletableFuture<Void> released) {
    super(nth, matches, beforeEffect, afterEffect);
    this.released = released;
  }

  /** Holds the call when it has begun, and has had no effect yet. */
  public static Stall before(long nth, Predicate<Call> matches) {
    var released = new CompletableFuture<Void>();
    return new Stall(nth, matches, call -> released.join(), Action.NONE, released);
  }

  /** Holds the call when it has taken effect, and has not returned yet. */
  public static Stall after(long nth, Predicate<Call> matches) {
    var released = new CompletableFuture<Void>();
    return new Stall(nth, matches, Action.NONE, call -> released.join(), released);
  }

  public void release() {
    released.complete(null);
  }

  @Override
  public void halted() {
    release();
  }

  @Override
  public void close() {
    release();
  }
}
