package io.ferrylog.bench.turns;

import com.sun.management.OperatingSystemMXBean;
import io.ferrylog.bench.os.Commands;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;

/** A variant's classes and directory for the length of one case, and the timing of its slices. */
final class Seat implements Closeable {
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  private final String label;
  private final Path directory;
  private final VariantLoader loader;
  private final Player player;

  Seat(Variant variant, Load load, Plan plan, Path directory) throws IOException {
    this.directory = directory;
    label = variant.label() + " in " + load.name();
    loader = new VariantLoader(variant);
    player = loader.newPlayer(load, plan);
  }

  /** Plays one slice, and waits until the log is quiet. */
  Slice takeTurn(Quiet quiet) throws IOException, InterruptedException {
    try {
      if (player.needsLog()) {
        removeLog();
        // A removed log's mapped files keep their disk space until they are collected.
        System.gc();
        player.openLog(Files.createDirectory(directory));
        quiet.await();
      }
      long cpuStart = SYSTEM.getProcessCpuTime();
      long start = System.nanoTime();
      Player.Work work = player.play();
      long nanos = System.nanoTime() - start;
      long busyNanos = quiet.await();
      return new Slice(work, nanos, SYSTEM.getProcessCpuTime() - cpuStart, busyNanos);
    } catch (IOException | ExecutionException | RuntimeException | LinkageError e) {
      throw new IllegalStateException(label + " failed", e);
    }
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
