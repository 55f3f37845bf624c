package io.ferrylog.internal.support;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/** Closes what was added, last first, and all of it even if some of it throws. For one thread. */
public final class Resources implements Closeable {
  private final Deque<Closeable> open = new ArrayDeque<>();

  public <T extends Closeable> T add(T resource) {
    open.push(resource);
    return resource;
  }

  /** Hands everything to a new owner, so that closing this one closes nothing. */
  public Resources transfer() {
    Resources owner = new Resources();
    owner.open.addAll(open);
    open.clear();
    return owner;
  }

  @Override
  public void close() throws IOException {
    IOException first = null;
    for (Closeable resource = open.poll(); resource != null; resource = open.poll()) {
      try {
        resource.close();
      } catch (IOException e) {
        if (first == null) {
          first = e;
        } else {
          first.addSuppressed(e);
        }
      }
    }
    if (first != null) {
      throw first;
    }
  }
}
