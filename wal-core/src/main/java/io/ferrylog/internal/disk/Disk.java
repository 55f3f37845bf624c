package io.ferrylog.internal.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one way to files, directories and mappings, so that tests can put a disk that crashes and
 * fails in its place. Any thread may call it.
 *
 * <p>A change to a directory (a file created, renamed or deleted) survives a power cut only once
 * {@link #syncDirectory} has returned; until then each such change survives whole or not at all. A
 * missing file or directory is a {@link java.nio.file.NoSuchFileException}, and a lack of space a
 * {@link DiskFullException}.
 */
public interface Disk {
  /** How a file is opened. */
  enum Access {
    /** For reading. An interrupt neither fails a read nor closes the file. */
    READ,
    /** For reading and writing; the file must exist. */
    WRITE,
    /** As {@link #WRITE}, past the page cache: address, offset and length are multiples of 4096. */
    WRITE_DIRECT,
    /** As {@link #WRITE}, but an empty file is created if there is none. */
    CREATE
  }

  DiskFile open(Path file, Access access) throws IOException;

  /** Returns the names in a directory, in no order. */
  List<String> list(Path directory) throws IOException;

  /** Creates the directory and its missing parents, if need be. Nothing is synced. */
  void createDirectories(Path directory) throws IOException;

  /** Moves a file atomically, replacing any at the target. Open handles follow the file. */
  void rename(Path from, Path to) throws IOException;

  /** Deletes a file if it exists. Open handles keep its bytes. */
  void delete(Path file) throws IOException;

  /**
   * Makes the directory's entries durable, or does nothing on a platform that cannot.
   *
   * @throws SyncNotBegunException if it may be tried again; after any other error it may not
   */
  void syncDirectory(Path directory) throws IOException;

  /**
   * Returns whether the directory's file system is known to do three things: it overwrites a block
   * where it lies, it lets a rename replace a file that is open, and it keeps direct and buffered
   * access to one file coherent. Only there does the log choose by itself how to write.
   */
  default boolean isConventional(Path directory) {
    return false;
  }

  /**
   * Takes an exclusive lock that ends with the process, creating the file if need be.
   *
   * @return the lock, or null if this or another process has it
   */
  @Nullable Closeable tryLock(Path file) throws IOException;
}
