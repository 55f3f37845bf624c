package io.ferrylog;

import io.ferrylog.error.WalFullException;
import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.recovery.Recovery;
import io.ferrylog.internal.segment.LogDirectory;
import io.ferrylog.internal.segment.RingFile;
import io.ferrylog.internal.segment.SegmentStore;
import io.ferrylog.internal.support.Events;
import io.ferrylog.internal.support.IoTask;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Resources;
import java.io.IOException;
import java.time.Duration;

/** Locks a directory, recovers the log in it, and puts its parts together. */
final class Opener {
  /** A running log. */
  record Opened(Engine engine, RecoveryReport report) {}

  private final LogDirectory directory;
  private final WalOptions options;
  private final LogContext context;

  private Opener(LogDirectory directory, WalOptions options) {
    this.directory = directory;
    this.options = options;
    this.context = new LogContext(directory.path(), options.threadFactory().orElse(null));
  }

  static Opened open(LogDirectory directory, WalOptions options) throws IOException {
    Opener opener = new Opener(directory, options);
    Opened opened;
    try {
      opened = IoTask.onOwnThread(opener.context, "recovery", opener::assemble);
    } catch (DiskFullException e) {
      throw new WalFullException(
          "The disk has no space to open the log in " + directory.path() + ". Free some", e);
    }
    opened.engine.start();
    return opened;
  }

  private Opened assemble() throws IOException {
    long startNanos = System.nanoTime();
    Events.Span event = Events.begin(Events.Kind.RECOVERY);
    try (Resources untilRunning = new Resources()) {
      Resources files = untilRunning.add(new Resources());
      files.add(directory.createAndLock());
      Recovery.Recovered recovered =
          new Recovery(context, directory, options.storeSettings()).run();
      SegmentStore store = files.add(recovered.store());
      Ring ring = RingFile.create(directory, options.bufferBytes(), options.sharedBuffer());
      store.prepareSpace();

      Duration took = Duration.ofNanos(System.nanoTime() - startNanos);
      RecoveryReport report =
          Reports.recovery(recovered.findings(), store.chain().firstLsn(), took);
      event.finish(directory.path(), report.firstLsn(), report.endLsn());
      LogContext.LOGGER.log(System.Logger.Level.DEBUG, "Opened {0}: {1}", directory.path(), report);
      Engine engine = new Engine(context, options, store, ring, files);
      untilRunning.transfer();
      return new Opened(engine, report);
    }
  }
}
