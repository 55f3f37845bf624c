package io.ferrylog.internal.runtime;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Closes what was added, last first, and all of it even if some of it throws. For one thread. */
public final class Resources implements Closeable {
  private record Link(Closeable resource, @Nullable Link earlier) {}

  private @Nullable Link last;
  private @Nullable Exception firstError;

  /** Takes over a resource, and closes it if there is no memory to remember it. */
  public <T extends Closeable> T add(T resource) throws IOException {
    try {
      last = new Link(resource, last);
      return resource;
    } catch (VirtualMachineError e) {
      resource.close();
      throw e;
    }
  }

  /** Forgets everything, because it has a new owner. */
  public void disown() {
    last = null;
  }

  /** After an {@link Error} it can be called again, and goes on where it was. */
  @Override
  public void close() throws IOException {
    for (Link link = last; link != null; last = link = link.earlier) {
      try {
        link.resource.close();
      } catch (IOException | RuntimeException e) {
        if (firstError == null) {
          firstError = e;
        } else if (firstError != e) {
          firstError.addSuppressed(e);
        }
      }
    }
    Exception error = firstError;
    firstError = null;
    if (error != null) {
      throw IoTask.rethrown(error);
    }
  }
}
