package io.ferrylog.examples.pages;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.error.WalFullException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;

/**
 * A fixed number of pages, changed by transactions. Any thread may call it.
 *
 * <ul>
 *   <li>The {@link BufferPool} <em>steals</em>: it writes out pages with uncommitted changes. So
 *       the log has what undoes each change.
 *   <li>It does <em>not force</em>: a commit syncs the log alone. So the log has what redoes it.
 *   <li>A power cut can tear a page. So a clean page's first change logs its whole image.
 *   <li>Ending a transaction needs appends. So each write first books them in the log's headroom.
 * </ul>
 *
 * <p>After a {@link WalFullException}, end transactions and take a {@link #checkpoint}. After any
 * other {@link IOException}, close the store and open it again.
 */
public final class PageStore implements Closeable {
  /** How much a page holds. */
  public static final int PAGE_BYTES = PageFile.DATA_BYTES;

  private final Wal wal;
  private final PageFile file;
  private final Engine engine;
  private final Lock checkpointLock = new ReentrantLock();

  private PageStore(Wal wal, PageFile file, Engine engine) {
    this.wal = wal;
    this.file = file;
    this.engine = engine;
  }

  /**
   * Creates a store of zeroed pages, or recovers the one that is there.
   *
   * @param pages how many a new store gets, from 1 to 2^24
   * @param poolPages how many are kept in memory, at least 1
   * @param options with {@code headroomBytes} of about 4 KiB and its length for each write that may
   *     be uncommitted at one time
   */
  public static PageStore open(Path directory, int pages, int poolPages, WalOptions options)
      throws IOException {
    return open(directory, pages, poolPages, options, wal -> wal::sync);
  }

  /** A test passes another {@code rule}, to see that its mistake is caught. */
  static PageStore open(
      Path directory,
      int pages,
      int poolPages,
      WalOptions options,
      Function<Wal, BufferPool.WriteAheadRule> rule)
      throws IOException {
    if (pages < 1 || pages > 1 << 24 || poolPages < 1) {
      throw new IllegalArgumentException("A store has 1 to 2^24 pages, and its pool at least 1");
    }
    Path pagePath = directory.resolve("pages");
    Path logPath = directory.resolve("log");
    boolean exists = Files.exists(pagePath);
    Wal wal = exists ? Wal.openExisting(logPath, options) : Wal.open(logPath, options);
    PageFile file = null;
    try {
      if (!exists && (wal.firstLsn() < wal.nextLsn() || wal.lastCheckpoint().isPresent())) {
        throw new NoSuchFileException(
            pagePath.toString(), null, "the log has been used, but its pages are missing");
      }
      file =
          exists ? PageFile.open(pagePath, wal.id()) : PageFile.create(pagePath, wal.id(), pages);
      Engine engine =
          new Engine(
              wal, new BufferPool(file, poolPages, rule.apply(wal)), options.headroomBytes());
      engine.recover();
      return new PageStore(wal, file, engine);
    } catch (IOException | RuntimeException e) {
      try (wal;
          PageFile unused = file) {
        throw e;
      }
    }
  }

  /** Starts a transaction, which one thread at a time may use. */
  public Transaction begin() {
    return new Transaction(engine, wal);
  }

  /**
   * Frees the log up to the oldest open transaction, while transactions go on. It needs no room in
   * the log or on the disk.
   */
  public void checkpoint() throws IOException {
    checkpointLock.lock();
    try {
      for (int page : engine.dirtyPages()) {
        engine.clean(page);
      }
      // Chosen before the force, which then covers every page that is clean by now.
      long redoLsn = engine.redoLsn();
      file.force();
      wal.checkpoint(redoLsn, ByteBuffer.allocate(0));
    } finally {
      checkpointLock.unlock();
    }
  }

  /** Closes the store. The next opening rolls back what is still open. */
  @Override
  public void close() throws IOException {
    // The pages first: once the log is closed, another process may own them.
    try (wal) {
      file.close();
    }
  }
}
