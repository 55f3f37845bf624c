package io.ferrylog.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.sim.SimulatedDisk;
import io.ferrylog.sim.StoredFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.random.RandomGenerator;

/** A backup beside the other threads, and what a power cut leaves of it. */
record Backups(Run run, RandomGenerator random) {
  private static final Path TARGET = Path.of("/backups/log").toAbsolutePath();

  /** Takes the one backup of this run, unless another thread has. */
  void take() throws IOException {
    if (run.backupBegun().getAndSet(true)) {
      return;
    }
    long endLsn = run.ledger().highestLsn() + 1;
    int step = run.ledger().lastConfirmedStep();
    boolean finished = false;
    try {
      run.journal().note("Calling backup");
      run.journal().count("backup", run.wal().backup(TARGET));
      finished = true;
    } catch (DiskFullException e) {
      assertThat(run.mayBeFull()).as("the disk has a limit").isTrue();
    } finally {
      verifyLater(run.ledger().lifecyclesSince(step), endLsn, finished);
    }
  }

  private void verifyLater(List<Lifecycle> states, long endLsn, boolean finished) {
    long seed = random.nextLong();
    run.laterChecks()
        .add(
            atEnd -> {
              run.journal().note("Checking the backup");
              verify(run.disk().image().powerCut(seed), atEnd.ofCopy(states, endLsn), finished);
              remove(run.disk().files());
            });
  }

  private static void verify(SimulatedDisk disk, Expectation expectation, boolean finished)
      throws IOException {
    disk.liftSpaceLimit();
    try (Wal copy = Logs.open(disk, TARGET, Logs.small())) {
      if (finished || !copy.recoveryReport().created()) {
        expectation.verify(Contents.of(copy));
      }
    } catch (WalCorruptedException e) {
      if (finished) {
        throw e;
      }
    }
  }

  private static void remove(StoredFiles files) throws IOException {
    if (files.exists(TARGET)) {
      for (Path file : files.list(TARGET, "")) {
        files.delete(file);
      }
    }
  }
}
