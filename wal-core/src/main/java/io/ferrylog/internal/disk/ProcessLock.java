package io.ferrylog.internal.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.ferrylog.internal.runtime.Resources;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.util.Set;

/**
 * The operating system's locks on a directory, against other processes and against this one.
 *
 * <p>POSIX drops a process's lock when the process closes <em>any</em> descriptor of the file, so a
 * second attempt in this JVM must be refused before it opens the lock file. A lock on the directory
 * itself does that: the JDK notes it in a table that spans class loaders, and that no application
 * can clear. Version 1.0.0 kept such a table in the system properties, and may be running in
 * another class loader, so its entries are honoured and made too.
 */
final class ProcessLock {
  /** Being interned, this string is also a monitor that all class loaders share. */
  private static final String PROPERTY_PREFIX = "io.ferrylog.lock.";

  /** Version 1.0.0 puts a path there. An entry with this value is not needed to refuse anyone. */
  private static final String HELD = "held";

  private ProcessLock() {}

  /** Returns false if another writer has the directory. Closing the resources ends the locks. */
  static boolean tryAcquire(OpenDirectory directory, Path name, Resources resources)
      throws IOException {
    if (FileSystemDisk.OPENS_DIRECTORIES
        && !tryLock(resources.add(directory.openFolder(directory.self())), true)) {
      return false;
    }
    synchronized (PROPERTY_PREFIX) {
      if (directory.identify(name) == null) {
        directory.open(name, Set.of(CREATE, WRITE)).close();
      }
      String property = PROPERTY_PREFIX + directory.identify(name);
      if (!System.getProperty(property, HELD).equals(HELD)) {
        return false;
      }
      FileChannel channel = resources.add(directory.open(name, Set.of(WRITE)));
      if (!tryLock(channel, false)) {
        channel.close();
        return false;
      }
      resources.add(() -> release(property, channel));
      System.setProperty(property, HELD);
      return true;
    }
  }

  private static boolean tryLock(FileChannel channel, boolean shared) throws IOException {
    try {
      return channel.tryLock(0, Long.MAX_VALUE, shared) != null;
    } catch (OverlappingFileLockException e) {
      return false;
    }
  }

  private static void release(String property, FileChannel channel) throws IOException {
    synchronized (PROPERTY_PREFIX) {
      System.clearProperty(property);
      channel.close();
    }
  }
}
