package io.ferrylog.bench.turns;

import io.ferrylog.bench.os.Commands;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;

/** A variant's classes and directory for the length of one case, and the timing of its slices. */
final class Seat implements Closeable {
  private final String label;
  private final Path directory;
  private final VariantLoader loader;
  private final Player player;
  private final int hogCount;
  private final CpuMeter cpu = new CpuMeter();

  Seat(Variant variant, Load load, Plan plan, Path directory) throws IOException {
    this.directory = directory;
    hogCount = plan.hogs;
    label = variant.label() + " in " + load.name();
    loader = new VariantLoader(variant);
    player = loader.newPlayer(load, plan);
  }

  /** Plays one slice, and waits until the log is quiet. */
  Slice takeTurn(Quiet quiet) throws IOException, InterruptedException {
    cpu.beginTurn();
    try {
      if (player.needsLog()) {
        removeLog();
        // A removed log's mapped files keep their disk space until they are collected.
        System.gc();
        player.openLog(Files.createDirectory(directory));
        quiet.await();
      }
      return measure(quiet);
    } catch (IOException | ExecutionException | RuntimeException | LinkageError e) {
      throw new IllegalStateException(label + " failed", e);
    }
  }

  private Slice measure(Quiet quiet) throws IOException, InterruptedException, ExecutionException {
    Player.Work work;
    long nanos;
    long callerCpuNanos;
    Hogs hogs = new Hogs();
    cpu.start();
    try {
      hogs.start(hogCount);
      // This thread ends the slice with a sync, so its time in play() is the variant's too.
      long callerCpuStart = CpuMeter.callerNanos();
      long start = System.nanoTime();
      work = player.play();
      nanos = System.nanoTime() - start;
      callerCpuNanos = CpuMeter.callerNanos() - callerCpuStart;
    } finally {
      hogs.stop();
    }
    long busyNanos = quiet.await();
    long cpuNanos = callerCpuNanos + cpu.elapsedNanos() - work.pacingCpuNanos();
    return new Slice(work, nanos, cpuNanos, busyNanos);
  }

  private void removeLog() throws IOException, InterruptedException {
    player.closeLog();
    Commands.removeAndSettle(directory);
  }

  @Override
  public void close() throws IOException {
    try (loader) {
      removeLog();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("stopped while closing " + label);
    }
  }
}
