package io.ferrylog;

import io.ferrylog.error.WalException;
import io.ferrylog.error.WalFailedException;
import io.ferrylog.internal.commit.Pipeline;
import io.ferrylog.internal.read.Positions;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The ways to wait for a record. The frontiers stop only between records, so a record is covered as
 * soon as they pass its first byte.
 */
final class Syncer {
  private final Engine engine;

  Syncer(Engine engine) {
    this.engine = engine;
  }

  /** Waits for a record that this thread has just appended. */
  long commit(long lsn) throws WalException {
    engine.pipeline().awaitDurable(lsn + 1);
    return lsn;
  }

  void awaitPublished(long lsn) throws WalException {
    Pipeline pipeline = pipelineFor(lsn);
    if (lsn >= engine.context.durableLsn()) {
      pipeline.awaitPublished(lsn + 1);
    }
  }

  void sync(long lsn) throws WalException {
    pipelineFor(lsn).awaitDurable(lsn + 1);
  }

  boolean sync(long lsn, long timeoutNanos) throws WalException, InterruptedException {
    return pipelineFor(lsn).awaitDurable(lsn + 1, timeoutNanos);
  }

  CompletableFuture<@Nullable Void> syncAsync(long lsn) {
    CompletableFuture<@Nullable Void> future = new CompletableFuture<>();
    try {
      Pipeline pipeline = pipelineFor(lsn);
      engine.callbacks.ensureStarted();
      pipeline.completeWhenDurable(lsn + 1, future);
    } catch (WalException e) {
      future.completeExceptionally(e);
    }
    return future;
  }

  /** Waits for all that has been appended below an LSN, which may lie past the end. */
  void syncBelow(long endLsn) throws WalException {
    Pipeline pipeline = checkedPipeline();
    pipeline.awaitDurable(Math.min(endLsn, pipeline.buffer().reservedLsn()));
  }

  private Pipeline checkedPipeline() throws WalFailedException {
    Pipeline pipeline = engine.pipeline();
    pipeline.buffer().checkNotEncoding();
    engine.context.failure().check();
    return pipeline;
  }

  /** Returns a pipeline that will make the record durable, unless it already is. */
  private Pipeline pipelineFor(long lsn) throws WalException {
    Pipeline pipeline = checkedPipeline();
    long reservedLsn = pipeline.buffer().reservedLsn();
    if (lsn < pipeline.baseLsn() || lsn >= reservedLsn) {
      long nextLsn = Math.max(reservedLsn, engine.context.durableLsn());
      if (lsn <= 0 || lsn >= nextLsn) {
        throw new IllegalArgumentException(
            "No append has returned LSN " + lsn + "; the next will get LSN " + nextLsn);
      }
      if (engine.store.chain().isInGap(lsn)) {
        throw Positions.inGap(lsn);
      }
    }
    return pipeline;
  }
}
