package io.ferrylog.internal.support;

import java.util.concurrent.atomic.AtomicLong;

/** What a log has done since it was opened. An append that does not stall touches none of these. */
public final class Counters {
  public final AtomicLong writes = new AtomicLong();
  public final AtomicLong bytesWritten = new AtomicLong();
  public final AtomicLong forces = new AtomicLong();
  public final AtomicLong forceNanos = new AtomicLong();
  public final AtomicLong maxForceNanos = new AtomicLong();
  public final AtomicLong commits = new AtomicLong();
  public final AtomicLong wakeUps = new AtomicLong();
  public final AtomicLong stalls = new AtomicLong();
}
