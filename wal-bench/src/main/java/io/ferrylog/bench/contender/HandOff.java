package io.ferrylog.bench.contender;

import io.ferrylog.bench.log.Log;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Has another thread make each commit, while the one caller sleeps. That is the least that a log
 * pays if it never forces on a caller's thread: two wake-ups, and no queue, lock or allocation.
 */
final class HandOff implements Log {
  private final Log log;
  private final Thread worker = new Thread(this::serve, "hand-off");

  // Each is written before a store to pending, and read after a load of it.
  private @Nullable Thread caller;
  private @Nullable Exception failure;

  private volatile byte @Nullable [] pending;
  private volatile boolean closed;

  HandOff(Log log) {
    this.log = log;
    worker.setDaemon(true);
    worker.start();
  }

  @Override
  public void commit(byte[] record) throws IOException {
    caller = Thread.currentThread();
    pending = record;
    LockSupport.unpark(worker);
    while (pending != null) {
      LockSupport.park();
    }
    if (failure != null) {
      throw new IOException("a commit failed", failure);
    }
  }

  private void serve() {
    while (!closed) {
      byte[] record = pending;
      if (record == null) {
        LockSupport.park();
        continue;
      }
      try {
        log.commit(record);
      } catch (Exception e) {
        failure = e;
      }
      Thread waiting = caller;
      pending = null;
      LockSupport.unpark(waiting);
    }
  }

  @Override
  public void append(byte[] record) throws Exception {
    log.append(record);
  }

  @Override
  public void drain() throws Exception {
    log.drain();
  }

  @Override
  public void discardOld() throws Exception {
    log.discardOld();
  }

  @Override
  public void close() throws Exception {
    closed = true;
    LockSupport.unpark(worker);
    worker.join();
    log.close();
  }
}
