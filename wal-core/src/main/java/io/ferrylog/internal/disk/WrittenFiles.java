package io.ferrylog.internal.disk;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The files that are open for writing, or were at some time since the last check, with the name
 * that each should have. Writes to a deleted file succeed, so only a look at its name can tell.
 *
 * <p>Any of the log's threads may call it. The monitor is not held across a rename or a delete,
 * which can be slow: their names are left unwatched meanwhile.
 */
final class WrittenFiles {
  /** One file, under one name after another. */
  record Entry(Object identity, AtomicInteger users) {
    Entry(Object identity) {
      this(identity, new AtomicInteger());
    }
  }

  private final OpenDirectory directory;

  /** A name maps to null while the log itself is changing it. */
  private final Map<Path, @Nullable Entry> entries = new HashMap<>();

  WrittenFiles(OpenDirectory directory) {
    this.directory = directory;
  }

  /** Adds a user to the file that has just been opened. */
  synchronized Entry use(Path name) throws IOException {
    Entry entry = entries.get(name);
    if (entry == null) {
      Object identity = entries.containsKey(name) ? null : directory.identify(name);
      if (identity == null) {
        throw new NoSuchFileException(directory.realPath().resolve(name).toString());
      }
      entry = new Entry(identity);
      entries.put(name, entry);
    }
    entry.users.incrementAndGet();
    return entry;
  }

  /** Returns whether the name is watched, and no longer that file's. */
  synchronized boolean isAstray(Path name) throws IOException {
    Entry entry = entries.get(name);
    return entry != null && !entry.identity.equals(directory.identify(name));
  }

  /** Returns the name of a file that is astray. If there is none, it forgets the closed files. */
  synchronized @Nullable Path findAstray() throws IOException {
    for (var all = entries.entrySet().iterator(); all.hasNext(); ) {
      Map.Entry<Path, @Nullable Entry> next = all.next();
      Entry entry = next.getValue();
      boolean wasClosed = entry != null && entry.users.get() == 0;
      if (isAstray(next.getKey())) {
        return next.getKey();
      }
      if (wasClosed) {
        all.remove();
      }
    }
    return null;
  }

  void rename(Path from, Path to) throws IOException {
    Entry underFrom = unwatch(from);
    Entry underTo = null;
    try {
      underTo = unwatch(to);
      directory.rename(from, to);
      underTo = underFrom;
      underFrom = null;
    } finally {
      watch(from, underFrom);
      watch(to, underTo);
    }
  }

  void delete(Path name) throws IOException {
    unwatch(name);
    try {
      directory.delete(name);
    } finally {
      watch(name, null);
    }
  }

  private synchronized @Nullable Entry unwatch(Path name) {
    return entries.put(name, null);
  }

  /** It allocates nothing, so a rename that was made is never reported as failed. */
  private synchronized void watch(Path name, @Nullable Entry entry) {
    if (entry == null) {
      entries.remove(name);
    } else {
      entries.put(name, entry);
    }
  }
}
