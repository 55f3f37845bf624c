package io.ferrylog.internal.stream;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The share of the headroom that the application's changes may take on a full log. The rest is for
 * the reclaimer: if truncations left it no room for its copies, nothing could ever be freed. Any
 * thread may call it.
 */
final class Ration {
  private final long maxBytes;
  private final AtomicLong usedBytes = new AtomicLong();
  private final AtomicLong lastUseLsn = new AtomicLong();

  Ration(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** Returns whether the last change had to use the headroom. */
  boolean isInUse() {
    return usedBytes.get() > 0;
  }

  boolean isUsedUp() {
    return usedBytes.get() >= maxBytes;
  }

  void noteUse(long lsn, long bytes) {
    lastUseLsn.accumulateAndGet(lsn, Math::max);
    usedBytes.addAndGet(bytes);
  }

  /** An ordinary append has been accepted, so the headroom is whole. */
  void refill() {
    if (isInUse()) {
      usedBytes.set(0);
    }
  }

  void noteFront(long frontLsn) {
    if (frontLsn > lastUseLsn.get()) {
      refill();
    }
  }
}
