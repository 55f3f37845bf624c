package io.ferrylog.model;

import io.ferrylog.Logs;
import io.ferrylog.SegmentArchiver;
import io.ferrylog.Wal;
import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.internal.recovery.Restore;
import io.ferrylog.internal.segment.LogDirectory;
import io.ferrylog.sim.SimulatedDisk;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** An archive on another machine, which no crash of the log's machine harms. */
final class Archive {
  private static final Path COPIES = Path.of("/archive").toAbsolutePath();

  private final SimulatedDisk store = new SimulatedDisk();
  private final Semaphore arrivals = new Semaphore(0);

  SegmentArchiver archiverFor(SimulatedDisk disk) {
    return segment -> {
      byte[] bytes = disk.files().read(segment);
      if (disk.isHalted()) {
        throw new IOException("The process died while it copied " + segment);
      }
      synchronized (store) {
        store.files().write(COPIES.resolve(segment.getFileName()), bytes);
      }
      arrivals.release();
    };
  }

  /** Waits until the archive has a record, and returns the log that is restored through it. */
  Contents restoreThrough(long lsn) throws IOException, InterruptedException {
    while (true) {
      SimulatedDisk disk;
      synchronized (store) {
        arrivals.drainPermits();
        disk = store.image();
      }
      try {
        Restore.run(new LogDirectory(disk, COPIES), new LogDirectory(disk, Logs.DIRECTORY), lsn);
      } catch (LsnUnavailableException | NoSuchFileException e) {
        if (!arrivals.tryAcquire(Trial.HANG_GUARD.toSeconds(), TimeUnit.SECONDS)) {
          throw new AssertionError("The archive never got LSN " + lsn, e);
        }
        continue;
      }
      try (Wal restored = Logs.open(disk.powerCutLosingAll())) {
        return Contents.of(restored);
      }
    }
  }
}
