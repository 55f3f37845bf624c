package io.ferrylog.bench.baseline;

import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Committers queue for one lock that is held across the force. Each must take it, if only to learn
 * that somebody else has done its work.
 */
final class FlushLockCommit implements CommitProtocol {
  private final Lock flushLock = new ReentrantLock(true);
  private final LockedBuffer buffer;
  private final boolean lateTarget;

  /**
   * @param lateTarget whether to choose how far to flush after taking the lock, and not before
   */
  FlushLockCommit(LockedBuffer buffer, boolean lateTarget) {
    this.buffer = buffer;
    this.lateTarget = lateTarget;
  }

  @Override
  public void awaitDurable(long end) throws IOException {
    long earlyTarget = buffer.appended();
    flushLock.lock();
    try {
      if (buffer.durable() < end) {
        buffer.flush(lateTarget ? buffer.appended() : earlyTarget);
      }
    } finally {
      flushLock.unlock();
    }
  }
}
