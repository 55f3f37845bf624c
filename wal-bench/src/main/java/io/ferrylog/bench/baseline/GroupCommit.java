package io.ferrylog.bench.baseline;

import java.io.IOException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The usual group commit. Whoever finds no flush running flushes all that has been appended,
 * holding no lock that an appender needs, and then wakes every waiter.
 */
final class GroupCommit implements CommitProtocol {
  private final Lock lock = new ReentrantLock();
  private final Condition flushEnded = lock.newCondition();
  private final LockedBuffer buffer;
  private boolean flushing;

  GroupCommit(LockedBuffer buffer) {
    this.buffer = buffer;
  }

  @Override
  public void awaitDurable(long end) throws IOException {
    if (mustLead(end)) {
      try {
        buffer.flush(buffer.appended());
      } finally {
        endFlush();
      }
    }
  }

  private boolean mustLead(long end) {
    lock.lock();
    try {
      while (buffer.durable() < end) {
        if (!flushing) {
          flushing = true;
          return true;
        }
        flushEnded.awaitUninterruptibly();
      }
      return false;
    } finally {
      lock.unlock();
    }
  }

  private void endFlush() {
    lock.lock();
    try {
      flushing = false;
      flushEnded.signalAll();
    } finally {
      lock.unlock();
    }
  }
}
