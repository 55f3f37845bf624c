package io.ferrylog.examples.pages;

import io.ferrylog.Wal;
import io.ferrylog.error.WalFullException;
import java.io.IOException;

/**
 * Changes that become durable together or not at all. It locks each page that it touches until it
 * ends, and never waits for a lock.
 */
public final class Transaction implements AutoCloseable {
  private final Engine engine;
  private final Wal wal;
  private final Undo undo;
  private boolean ended;

  Transaction(Engine engine, Wal wal) {
    this.engine = engine;
    this.wal = wal;
    this.undo = engine.begin();
  }

  /** Returns bytes of a page, with this transaction's changes. */
  public byte[] read(int page, int offset, int length) throws IOException, RefusedException {
    checkOpen();
    return engine.read(undo, page, offset, length);
  }

  /**
   * Overwrites bytes of a page.
   *
   * @throws WalFullException if the log or the disk is full; the transaction can still end
   */
  public void write(int page, int offset, byte[] bytes) throws IOException, RefusedException {
    checkOpen();
    engine.write(undo, page, offset, bytes);
  }

  /**
   * Returns once the changes are durable. It works on a full log.
   *
   * @throws IOException if the log has failed; the next opening tells whether it committed
   */
  public void commit() throws IOException {
    checkOpen();
    ended = true;
    wal.sync(engine.end(undo)); // Outside the engine's lock, so that commits share a force.
    engine.unlock(undo);
  }

  /**
   * Takes the changes back, unless it has ended. That costs no force of its own, and works on a
   * full log.
   */
  @Override
  public void close() throws IOException {
    if (!ended) {
      ended = true;
      engine.rollBack(undo);
    }
  }

  private void checkOpen() {
    if (ended) {
      throw new IllegalStateException("The transaction has ended");
    }
  }
}
