package io.ferrylog;

import io.ferrylog.error.WalClosedException;
import io.ferrylog.error.WalException;
import io.ferrylog.error.WalFailedException;
import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.commit.Callbacks;
import io.ferrylog.internal.commit.Pipeline;
import io.ferrylog.internal.segment.Archiver;
import io.ferrylog.internal.segment.Housekeeper;
import io.ferrylog.internal.segment.SegmentStore;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * The running parts of one open log: it starts them, replaces them for an epoch, and stops them.
 */
final class Engine {
  final LogContext context;
  final WalOptions options;
  final SegmentStore store;
  final Ring ring;
  final Callbacks callbacks;
  final Housekeeper housekeeper;

  /** Shared by backups and the archiver; exclusive to cut the end off or close. Taken first. */
  final ReentrantReadWriteLock copyLock = new ReentrantReadWriteLock();

  /** Held for each change to the claims or the epoch, and to close. */
  final Lock lifecycleLock = new ReentrantLock();

  private final @Nullable Archiver archiver;
  private final Closeable files;
  private volatile Pipeline pipeline;
  private volatile boolean closed;

  /** Takes a store whose epoch has begun. {@code files} closes it and releases the directory. */
  Engine(LogContext context, WalOptions options, SegmentStore store, Ring ring, Closeable files)
      throws IOException {
    this.context = context;
    this.options = options;
    this.store = store;
    this.ring = ring;
    this.files = files;
    this.callbacks = new Callbacks(context, options.callbackExecutor().orElse(null));
    this.housekeeper = new Housekeeper(context, store);
    SegmentArchiver hook = options.archiver().orElse(null);
    this.archiver =
        hook == null
            ? null
            : new Archiver(context, store, housekeeper, copyLock.readLock(), hook::archive);
    this.pipeline = newPipeline();
    context.failure().onFailure(this::reactToFailure);
  }

  private Pipeline newPipeline() throws IOException {
    int overshootBytes = options.storeSettings().overshootBytes();
    LogBuffer buffer = new LogBuffer(context, ring, store.chain().head(), overshootBytes);
    return new Pipeline(context, buffer, store, options.flushPolicy(), callbacks);
  }

  void start() throws IOException {
    try {
      if (options.failureListener().isPresent()) {
        callbacks.ensureStarted();
      }
      housekeeper.start();
      pipeline.start();
      if (archiver != null) {
        archiver.start();
      }
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /** Lets appends go on in the epoch that the store has begun, after the last pipeline stopped. */
  void startNextPipeline() throws IOException {
    Pipeline next = newPipeline();
    pipeline = next; // before it starts, so that a failure aborts this one and close stops it
    next.start();
    context.progress().signalAll();
  }

  private void reactToFailure() {
    pipeline.abort();
    context.progress().signalAll();
    WalFailedException failure = context.failure().exception();
    callbacks.execute(
        () -> {
          LogContext.LOGGER.log(System.Logger.Level.ERROR, failure.getMessage(), failure);
          options.failureListener().ifPresent(listener -> listener.accept(failure));
        });
  }

  Pipeline pipeline() {
    return pipeline;
  }

  /** Between two pipelines, {@code durable} is already the new epoch's base. */
  long nextLsn() {
    return Math.max(pipeline.buffer().reservedLsn(), context.durableLsn());
  }

  boolean isUsable() {
    return !closed && !context.failure().happened();
  }

  void checkUsable() throws WalException {
    context.failure().check();
    if (closed) {
      throw new WalClosedException("The log in " + context.directory() + " is closed");
    }
  }

  /** Refuses a call that would wait for the very hook or encoder that makes it. */
  void checkMayExcludeCopies(String method) {
    pipeline.buffer().checkNotEncoding();
    if (copyLock.getReadHoldCount() > 0) {
      throw new IllegalStateException("A SegmentArchiver may not call " + method);
    }
  }

  void close() throws IOException {
    checkMayExcludeCopies("close");
    if (archiver != null) {
      archiver.stop();
    }
    copyLock.writeLock().lock();
    lifecycleLock.lock();
    try {
      if (!closed) {
        closed = true;
        stopAndRelease();
      }
    } finally {
      lifecycleLock.unlock();
      copyLock.writeLock().unlock();
      callbacks.stop(); // outside the locks, which a callback may be waiting for
    }
  }

  private void stopAndRelease() throws IOException {
    try (Resources lastFirst = new Resources()) {
      lastFirst.add(files);
      lastFirst.<Closeable>add(housekeeper::stop);
      lastFirst.<Closeable>add(pipeline::stop);
    } catch (IOException e) {
      context.failure().check(); // An earlier failure says more.
      throw e;
    }
    context.failure().check();
  }
}
