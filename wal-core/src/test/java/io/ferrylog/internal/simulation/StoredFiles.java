package io.ferrylog.internal.simulation;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A test's own access to a disk's files. It sees what a read would see, and its changes are durable
 * at once, need no space and are neither counted nor intercepted.
 */
public final class StoredFiles {
  /** Marks the changes made here. None of them stays unsynced. */
  private static final Origin TEST = sync -> true;

  private final Kernel kernel;
  private final Namespace names;

  public static StoredFiles of(MemoryDisk disk) {
    return new StoredFiles(disk.kernel());
  }

  private StoredFiles(Kernel kernel) {
    this.kernel = kernel;
    this.names = kernel.names;
  }

  public boolean exists(Path path) {
    synchronized (kernel) {
      return names.exists(Namespace.absolute(path));
    }
  }

  /** Returns the absolute paths in a directory that end in the suffix, sorted. */
  public List<Path> list(Path directory, String suffix) throws IOException {
    synchronized (kernel) {
      Path absolute = Namespace.absolute(directory);
      return names.list(absolute).stream()
          .map(absolute::resolve)
          .filter(path -> path.toString().endsWith(suffix))
          .toList();
    }
  }

  public byte[] read(Path file) throws IOException {
    synchronized (kernel) {
      return contents(inode(file));
    }
  }

  /** Returns whether a file is there, and a write at an offset would need a new block. */
  public boolean hasHole(Path file, long offset) throws IOException {
    synchronized (kernel) {
      return exists(file) && !inode(file).hasBlock(offset / MemoryDisk.BLOCK_BYTES);
    }
  }

  /** Returns every file's bytes by path. Two snapshots are equal if no file has changed. */
  public Map<Path, ByteBuffer> snapshot() {
    synchronized (kernel) {
      Map<Path, ByteBuffer> snapshot = new TreeMap<>();
      names.files().forEach(file -> snapshot.put(file.path(), ByteBuffer.wrap(contents(file))));
      return snapshot;
    }
  }

  /** Creates the file and its directories if need be, and replaces its contents. */
  public void write(Path file, byte[] bytes) throws IOException {
    Path path = Namespace.absolute(file);
    synchronized (kernel) {
      names.createDirectories(path.getParent(), TEST);
      names.fileOrNew(path, TEST).resize(0, TEST);
      names.sync((entry, origin) -> isOnTheWayTo(path, entry));
      overwrite(path, 0, bytes);
    }
  }

  public void overwrite(Path file, long offset, byte[] bytes) throws IOException {
    synchronized (kernel) {
      Inode inode = inode(file);
      inode.write(ByteBuffer.wrap(bytes), offset, TEST);
      inode.sync(TEST::equals);
    }
  }

  /** Flips one bit, from 0 to 7, of the byte at an offset. */
  public void flipBit(Path file, long offset, int bit) throws IOException {
    synchronized (kernel) {
      Inode inode = inode(file);
      if (offset < 0 || offset >= inode.size() || bit < 0 || bit >= Byte.SIZE) {
        throw new IllegalArgumentException(file + " has no bit " + bit + " at offset " + offset);
      }
      byte[] value = new byte[1];
      inode.read(ByteBuffer.wrap(value), offset);
      value[0] ^= (byte) (1 << bit);
      overwrite(file, offset, value);
    }
  }

  /** Shortens the file; does nothing if it is no longer than that. */
  public void cut(Path file, long size) throws IOException {
    synchronized (kernel) {
      Inode inode = inode(file);
      if (size < inode.size()) {
        inode.resize(size, TEST);
        inode.sync(TEST::equals);
      }
    }
  }

  /** Deletes a file, which must exist. */
  public void delete(Path file) throws IOException {
    synchronized (kernel) {
      names.delete(inode(file).path(), TEST);
      names.sync((entry, origin) -> origin == TEST);
    }
  }

  private static boolean isOnTheWayTo(Path path, EntryChange.Entry entry) {
    return path.startsWith(entry.folder().path().resolve(entry.name()).toString());
  }

  private Inode inode(Path file) throws IOException {
    return names.file(Namespace.absolute(file));
  }

  private static byte[] contents(Inode file) {
    byte[] bytes = new byte[Math.toIntExact(file.size())];
    file.read(ByteBuffer.wrap(bytes), 0);
    return bytes;
  }
}
