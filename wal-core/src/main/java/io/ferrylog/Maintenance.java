package io.ferrylog;

import static io.ferrylog.internal.format.ControlState.MAX_CHECKPOINT_BYTES;
import static io.ferrylog.internal.format.ControlState.MAX_HOLDS;
import static io.ferrylog.internal.format.ControlState.MAX_HOLD_NAME_BYTES;

import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.internal.commit.Pipeline;
import io.ferrylog.internal.format.ControlState.Claims;
import io.ferrylog.internal.read.BackwardCursor;
import io.ferrylog.internal.read.Cursor;
import io.ferrylog.internal.read.Lookup;
import io.ferrylog.internal.read.ReadableLog;
import io.ferrylog.internal.recovery.Backup;
import io.ferrylog.internal.segment.Chain;
import io.ferrylog.internal.segment.LogDirectory;
import io.ferrylog.internal.segment.SegmentStore;
import io.ferrylog.internal.support.IoTask;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The calls that change what a log keeps. Each checks its arguments on the caller's thread, and
 * then has the housekeeper change the files. An LSN is made durable before the control file names
 * it, or a crash could leave a claim on a record that never was.
 */
final class Maintenance {
  /** A call that runs under the lifecycle lock. */
  @FunctionalInterface
  private interface Change {
    void run() throws IOException;
  }

  private final Engine engine;
  private final SegmentStore store;
  private final Syncer syncer;
  private final ReadableLog log;

  Maintenance(Engine engine, Syncer syncer, ReadableLog log) {
    this.engine = engine;
    this.store = engine.store;
    this.syncer = syncer;
    this.log = log;
  }

  void truncateBefore(long lsn) throws IOException {
    exclusively(
        () -> {
          checkInLog(lsn, 0);
          Claims claims = claims();
          if (lsn <= Math.max(claims.releasedLsn(), store.chain().startLsn())) {
            return;
          }
          settle(lsn);
          if (claims.redoLsn() != 0 && isBefore(claims.redoLsn(), lsn)) {
            throw new IllegalArgumentException(
                "LSN "
                    + lsn
                    + " is past the last checkpoint's redo LSN, "
                    + claims.redoLsn()
                    + ". Store a new checkpoint, which frees what lies before it");
          }
          retain(claims.releasing(lsn));
        });
  }

  void checkpoint(long redoLsn, ByteBuffer data) throws IOException {
    if (data.remaining() > MAX_CHECKPOINT_BYTES) {
      throw new IllegalArgumentException(
          "A checkpoint holds up to " + MAX_CHECKPOINT_BYTES + " bytes, not " + data.remaining());
    }
    ByteBuffer copy = ByteBuffer.allocate(data.remaining()).put(data.duplicate()).flip();
    exclusively(
        () -> {
          checkInLog(redoLsn, 1);
          Claims claims = claims();
          if (isBefore(redoLsn, claims.releasedLsn())) {
            throw new LsnUnavailableException(
                "Redo LSN "
                    + redoLsn
                    + " was given up, with all before LSN "
                    + claims.releasedLsn());
          }
          syncer.syncBelow(Long.MAX_VALUE); // The data may speak of any record so far.
          settle(redoLsn);
          retain(
              new Claims(claims.releasedLsn(), redoLsn, copy, claims.holds()).releasing(redoLsn));
        });
  }

  void hold(String name, long lsn) throws IOException {
    checkHoldName(name);
    exclusively(
        () -> {
          checkInLog(lsn, 1);
          SortedMap<String, Long> holds = new TreeMap<>(claims().holds());
          holds.put(name, lsn);
          if (holds.size() > MAX_HOLDS) {
            throw new IllegalStateException(
                "A log has at most " + MAX_HOLDS + " holds. Release one before adding " + name);
          }
          settle(lsn);
          retain(claims().withHolds(holds));
        });
  }

  private static void checkHoldName(String name) {
    int bytes = name.getBytes(StandardCharsets.UTF_8).length;
    if (bytes == 0
        || bytes > MAX_HOLD_NAME_BYTES
        || !StandardCharsets.UTF_8.newEncoder().canEncode(name)) {
      throw new IllegalArgumentException(
          "A hold's name is 1 to "
              + MAX_HOLD_NAME_BYTES
              + " bytes of valid UTF-8, unlike \""
              + name
              + "\"");
    }
  }

  void releaseHold(String name) throws IOException {
    Objects.requireNonNull(name, "name");
    exclusively(
        () -> {
          SortedMap<String, Long> holds = new TreeMap<>(claims().holds());
          holds.remove(name);
          retain(claims().withHolds(holds));
        });
  }

  void truncateFrom(long lsn) throws IOException {
    engine.checkMayExcludeCopies("truncateFrom");
    engine.copyLock.writeLock().lock();
    try {
      exclusively(
          () -> {
            checkInLog(lsn, 1);
            if (isBefore(lsn, engine.nextLsn())) {
              settle(lsn);
              checkMayCutAt(lsn);
              cutAt(lsn);
            }
          });
    } finally {
      engine.copyLock.writeLock().unlock();
    }
  }

  private void checkMayCutAt(long lsn) throws IOException {
    if (!claims().holds().isEmpty()) {
      throw new IllegalStateException(
          "truncateFrom would remove records that are held by "
              + claims().holds().keySet()
              + ". Call releaseHold first");
    }
    try (Cursor before = BackwardCursor.open(log, lsn)) {
      if (before.next() && !before.endsBatch()) {
        throw new IllegalArgumentException(
            "LSN " + lsn + " is inside a batch. Truncate from the batch's first record");
      }
    }
  }

  private void cutAt(long lsn) throws IOException {
    Pipeline old = engine.pipeline();
    try {
      old.stop();
    } catch (Throwable e) {
      throw engine.context.failure().fail(e);
    }
    engine.housekeeper.call(
        () -> {
          store.beginEpoch(lsn, old.buffer().reservedLsn());
          engine.startNextPipeline();
        });
  }

  long backup(LogDirectory target) throws IOException {
    engine.pipeline().buffer().checkNotEncoding();
    engine.copyLock.readLock().lock();
    try {
      engine.checkUsable(); // It cannot be closed while the lock is held.
      syncer.syncBelow(Long.MAX_VALUE);
      Backup backup = engine.housekeeper.compute(() -> Backup.begin(store, engine.context));
      try {
        return IoTask.onOwnThread(
            engine.context, "backup", () -> backup.copy(store.directory(), target));
      } finally {
        store.retention().endBackup();
        engine.housekeeper.requestSweep();
      }
    } finally {
      engine.copyLock.readLock().unlock();
    }
  }

  private void exclusively(Change change) throws IOException {
    engine.pipeline().buffer().checkNotEncoding();
    engine.lifecycleLock.lock();
    try {
      engine.checkUsable();
      change.run();
    } finally {
      engine.lifecycleLock.unlock();
    }
  }

  private void checkInLog(long lsn, long lowestLsn) {
    long nextLsn = engine.nextLsn();
    if (lsn < lowestLsn || lsn > nextLsn) {
      throw new IllegalArgumentException(
          "LSN " + lsn + " is no place in the log, which ends at LSN " + nextLsn);
    }
  }

  /** Makes the log durable through the record at a position, and checks that one starts there. */
  private void settle(long lsn) throws IOException {
    syncer.syncBelow(lsn + 1);
    Lookup.checkBoundary(log, lsn);
  }

  private boolean isBefore(long lsn, long otherLsn) {
    Chain chain = store.chain();
    return chain.forward(lsn) < chain.forward(otherLsn);
  }

  private Claims claims() {
    return store.state().claims();
  }

  private void retain(Claims claims) throws IOException {
    engine.housekeeper.call(() -> store.retain(claims));
  }
}
