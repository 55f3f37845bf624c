package io.ferrylog;

import io.ferrylog.error.WalException;
import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.read.ReadableLog;
import io.ferrylog.internal.segment.Chain;
import io.ferrylog.internal.segment.LogDirectory;
import io.ferrylog.internal.support.Backoff;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/** An open log as its own readers see it. */
abstract sealed class LiveLog implements ReadableLog {
  final Engine engine;

  private LiveLog(Engine engine) {
    this.engine = engine;
  }

  @Override
  public LogDirectory directory() {
    return engine.store.directory();
  }

  @Override
  public Chain chain() {
    return engine.store.chain();
  }

  @Override
  public void checkUsable() throws WalException {
    engine.checkUsable();
  }

  /** The durable records, all of which are in the segments. */
  static final class Durable extends LiveLog {
    Durable(Engine engine) {
      super(engine);
    }

    @Override
    public long endLsn() {
      return engine.context.durableLsn();
    }

    @Override
    public void read(Chain chain, long lsn, ByteBuffer target) throws IOException {
      engine.store.reader().read(chain, lsn, target);
    }

    @Override
    public void awaitChange(long seenEndLsn, long timeoutNanos) throws InterruptedException {
      engine
          .context
          .progress()
          .await(() -> endLsn() != seenEndLsn || !engine.isUsable(), timeoutNanos);
    }
  }

  /** The published records, of which the newest are in the ring alone. */
  static final class Published extends LiveLog {
    Published(Engine engine) {
      super(engine);
    }

    @Override
    public long endLsn() {
      return engine.pipeline().buffer().publishedLsn();
    }

    /** Copies from the ring without holding it, and starts again if the writer freed any of it. */
    @Override
    public void read(Chain ignored, long lsn, ByteBuffer target) throws IOException {
      LogBuffer buffer = engine.pipeline().buffer();
      int start = target.position();
      int limit = target.limit();
      int fileBytes;
      do {
        fileBytes = (int) Math.max(0, Math.min(limit - start, buffer.writtenLsn() - lsn));
        engine.ring.copy(
            lsn + fileBytes, limit - start - fileBytes, target.position(start + fileBytes));
        VarHandle.acquireFence(); // or the copy could be done after the second look at written
      } while (start + fileBytes < limit && buffer.writtenLsn() > lsn + fileBytes);

      // The chain is fetched after written, so it has every segment that was written to.
      engine.store.reader().read(chain(), lsn, target.position(start).limit(start + fileBytes));
      boolean whole = !target.hasRemaining();
      target.limit(limit).position(whole ? limit : target.position());
    }

    @Override
    public void awaitChange(long seenEndLsn, long timeoutNanos) throws InterruptedException {
      long startNanos = System.nanoTime();
      engine.context.progress().await(() -> hasAppendAfter(seenEndLsn), timeoutNanos);
      // An append rings as it ends, but one that was under way when the alarm was set may not.
      int attempt = 0;
      while (endLsn() == seenEndLsn
          && engine.isUsable()
          && System.nanoTime() - startNanos < timeoutNanos) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        attempt = Backoff.pause(attempt);
      }
    }

    private boolean hasAppendAfter(long lsn) {
      LogBuffer buffer = engine.pipeline().buffer();
      buffer.readerAlarm.armAbove(0);
      return buffer.reservedLsn() != lsn || !engine.isUsable();
    }
  }
}
