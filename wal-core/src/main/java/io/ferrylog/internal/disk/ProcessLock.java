package io.ferrylog.internal.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/**
 * A lock on a file, against other processes and against this one.
 *
 * <p>POSIX drops a process's lock when the process closes <em>any</em> descriptor of the file, so a
 * second attempt in this JVM must be refused before it opens one. The registry of held locks has to
 * span class loaders, and the system properties are the one map that does.
 */
final class ProcessLock implements Closeable {
  /** Being interned, this string is also a monitor that all class loaders share. */
  private static final String REGISTRY_PREFIX = "io.ferrylog.lock.";

  private final String key;
  private final FileChannel channel;

  private ProcessLock(String key, FileChannel channel) {
    this.key = key;
    this.channel = channel;
  }

  static @Nullable ProcessLock tryAcquire(Path file) throws IOException {
    synchronized (REGISTRY_PREFIX) {
      if (!Files.exists(file)) {
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE).close();
      }
      Object identity = Files.readAttributes(file, BasicFileAttributes.class).fileKey();
      String key = REGISTRY_PREFIX + (identity != null ? identity : file.toRealPath());
      if (System.getProperty(key) != null) {
        return null;
      }
      FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE);
      boolean locked = false;
      try {
        locked = channel.tryLock() != null;
      } finally {
        if (!locked) {
          channel.close();
        }
      }
      if (!locked) {
        return null;
      }
      System.setProperty(key, file.toString());
      return new ProcessLock(key, channel);
    }
  }

  @Override
  public void close() throws IOException {
    synchronized (REGISTRY_PREFIX) {
      if (channel.isOpen()) {
        System.clearProperty(key);
        channel.close();
      }
    }
  }
}
