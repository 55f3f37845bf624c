package io.ferrylog.model;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.internal.simulation.MemoryDisk;
import java.io.IOException;
import java.nio.file.Path;

/** What a backup or a restore has left. One that did not finish is whole, or does not open. */
record Copy(MemoryDisk disk, Path directory, boolean finished) {
  void verify(Expectation expectation) throws IOException {
    disk.liftSpaceLimit();
    try (Wal copy = Logs.openAsItIs(disk, directory)) {
      if (finished || !copy.recoveryReport().created()) {
        expectation.verify(Contents.of(copy));
      }
    } catch (WalCorruptedException e) {
      if (finished) {
        throw e;
      }
    }
  }
}
