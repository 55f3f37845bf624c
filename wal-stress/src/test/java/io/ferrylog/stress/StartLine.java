package io.ferrylog.stress;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Starts two actors within nanoseconds of each other. Between samples they yield to the log's own
 * threads, so they arrive too far apart to meet in a window of a few instructions.
 */
public final class StartLine {
  private final AtomicInteger arrived = new AtomicInteger();

  /** Waits for the other actor, and then for a random moment. */
  public void cross() {
    arrived.incrementAndGet();
    Race.spinUntil(() -> arrived.get() == 2);
    Race.stagger();
  }
}
