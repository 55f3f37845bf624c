package io.ferrylog.crash;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** An image file that is mounted through a loop device. Ctrl-C leaves none mounted or frozen. */
final class Mount implements Closeable {
  private static final long UNMOUNT_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(60);
  private static final Deque<Mount> NEWEST_FIRST = new ConcurrentLinkedDeque<>();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Mount::unmountAll));
  }

  /** Work on a file system that cannot change. */
  interface Frozen {
    void run() throws IOException;
  }

  private final Path point;

  Mount(Path image, Path point, String options) throws IOException {
    this.point = Files.createDirectories(point);
    synchronized (Mount.class) {
      Tools.run("mount", "-o", "loop," + options, image, point);
      NEWEST_FIRST.push(this);
    }
  }

  /** Makes a small file system in a scratch folder, and mounts it. */
  static Mount fresh(FileSystem fileSystem, Path scratch) throws IOException {
    Path image = scratch.resolve("volume.img");
    fileSystem.format(image, FileSystem.SMALL_BYTES);
    return new Mount(image, scratch.resolve("volume"), "defaults");
  }

  /** Throws, with the reason, if this process cannot make, mount and freeze such a file system. */
  static void probe(FileSystem fileSystem, Path scratch) throws IOException {
    try (Mount mount = fresh(fileSystem, scratch)) {
      mount.whileFrozen(() -> {});
    }
  }

  Path resolve(String name) {
    return point.resolve(name);
  }

  /** Blocks every write to this file system for as long as the work takes. */
  void whileFrozen(Frozen work) throws IOException {
    synchronized (Mount.class) {
      try {
        Tools.run("fsfreeze", "--freeze", point);
        work.run();
      } finally {
        Tools.run("fsfreeze", "--unfreeze", point);
      }
    }
  }

  @Override
  public void close() throws IOException {
    synchronized (Mount.class) {
      long startNanos = System.nanoTime();
      while (NEWEST_FIRST.contains(this)) {
        try {
          Tools.run("umount", point);
          NEWEST_FIRST.remove(this);
        } catch (IOException busy) {
          if (System.nanoTime() - startNanos > UNMOUNT_PATIENCE_NANOS) {
            throw busy;
          }
          System.gc(); // The mappings of a closed log last until they are collected.
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
      }
    }
  }

  /** Unmounts lazily, since this process may still have files open. */
  private static synchronized void unmountAll() {
    System.out.close(); // What fails from here on is no fault of the log's.
    ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
    for (Mount mount = NEWEST_FIRST.poll(); mount != null; mount = NEWEST_FIRST.poll()) {
      try {
        Tools.run("umount", "--lazy", mount.point);
      } catch (IOException e) {
        System.err.println(e.getMessage());
      }
    }
  }
}
