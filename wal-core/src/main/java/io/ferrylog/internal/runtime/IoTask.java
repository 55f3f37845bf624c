package io.ferrylog.internal.runtime;

import java.io.Closeable;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * File work that a caller hands to a thread of its own, where the caller's interrupt cannot close a
 * channel under it.
 */
public final class IoTask<T> {
  /** The work. */
  @FunctionalInterface
  public interface Body<T> {
    T call() throws IOException;
  }

  private volatile @Nullable T result;
  private volatile @Nullable Throwable thrown;

  private IoTask() {}

  /**
   * Runs the work on a new thread, waits for it despite interrupts, and returns or throws what it
   * did. An {@link Error} on the caller's thread does not end the wait, since the result may be an
   * open log that nobody else could close.
   */
  public static <T> T onOwnThread(Host host, String role, Body<T> body) throws IOException {
    return onOwnThread(host, role, body, () -> {});
  }

  /** As above. If the work throws, {@code undo} follows on its thread, and is safe to repeat. */
  public static <T> T onOwnThread(Host host, String role, Body<T> body, Closeable undo)
      throws IOException {
    IoTask<T> task = new IoTask<>();
    Worker worker = host.newWorker(role);
    worker.start(() -> task.result = body.call(), error -> task.undo(undo, error));
    while (true) {
      try {
        worker.awaitBegun();
        worker.join(Clock.FOREVER);
        break;
      } catch (VirtualMachineError e) {
        if (task.result != null || task.thrown != null) {
          break;
        }
      }
    }
    T result = task.result;
    if (result == null) {
      throw rethrown(Objects.requireNonNull(task.thrown));
    }
    return result;
  }

  private void undo(Closeable undo, Throwable error) {
    try {
      undo.close();
    } catch (IOException | RuntimeException | LinkageError e) {
      error.addSuppressed(e);
    }
    thrown = error;
  }

  /** Throws what another thread has caught, or returns it for the caller to throw. */
  public static IOException rethrown(Throwable thrown) {
    if (thrown instanceof RuntimeException unchecked) {
      throw unchecked;
    }
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof IOException checked ? checked : new IOException(thrown);
  }
}
