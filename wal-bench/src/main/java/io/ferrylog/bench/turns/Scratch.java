package io.ferrylog.bench.turns;

import io.ferrylog.bench.os.Commands;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A folder that is removed when it is closed, or when the JVM is told to stop. */
public final class Scratch implements Closeable {
  private static final long PATIENCE_SECONDS = 15;

  private final Path path;
  private final CountDownLatch closed = new CountDownLatch(1);

  /** The calling thread is the one that uses the folder, and a stop interrupts it. */
  public Scratch(Path parent) throws IOException {
    path = Files.createTempDirectory(Files.createDirectories(parent), "turns-").toAbsolutePath();
    Thread user = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(user)));
  }

  public Path path() {
    return path;
  }

  /** Lets the user close its logs first, since an open log makes new files during the removal. */
  private void stop(Thread user) {
    if (!Files.exists(path)) {
      return;
    }
    user.interrupt();
    try {
      closed.await(PATIENCE_SECONDS, TimeUnit.SECONDS);
      Commands.removeAndSettle(path);
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("could not remove " + path, e);
    }
  }

  @Override
  public void close() throws IOException {
    try {
      Commands.removeAndSettle(path);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // Only the hook interrupts, and it finishes the removal.
    } finally {
      closed.countDown();
    }
  }
}
