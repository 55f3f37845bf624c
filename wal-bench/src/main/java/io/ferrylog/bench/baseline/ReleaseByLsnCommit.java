package io.ferrylog.bench.baseline;

import java.io.IOException;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/**
 * Waiters say how far they need the log durable. After a flush, those that it covered are released
 * and return at once, one of the rest is told to flush next, and the others sleep on.
 */
final class ReleaseByLsnCommit implements CommitProtocol {
  private record Waiter(long end, CompletableFuture<Boolean> mustLead) {}

  private final Queue<Waiter> waiters = new PriorityQueue<>(Comparator.comparingLong(Waiter::end));
  private final LockedBuffer buffer;
  private boolean flushing;

  ReleaseByLsnCommit(LockedBuffer buffer) {
    this.buffer = buffer;
  }

  @Override
  public void awaitDurable(long end) throws IOException {
    if (join(end).join()) {
      try {
        buffer.flush(buffer.appended());
      } finally {
        release();
      }
    }
  }

  private synchronized CompletableFuture<Boolean> join(long end) {
    if (buffer.durable() >= end) {
      return CompletableFuture.completedFuture(false);
    }
    if (!flushing) {
      flushing = true;
      return CompletableFuture.completedFuture(true);
    }
    Waiter waiter = new Waiter(end, new CompletableFuture<>());
    waiters.add(waiter);
    return waiter.mustLead;
  }

  private void release() {
    long durable = buffer.durable();
    boolean mustLead = false;
    while (!mustLead) {
      Waiter waiter;
      synchronized (this) {
        waiter = waiters.poll();
        if (waiter == null) {
          flushing = false;
          return;
        }
      }
      mustLead = waiter.end > durable;
      waiter.mustLead.complete(mustLead);
    }
  }
}
