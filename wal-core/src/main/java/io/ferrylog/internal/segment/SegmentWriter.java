package io.ferrylog.internal.segment;

import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.support.Events;
import io.ferrylog.internal.support.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The open end of the chain during one epoch: writes to the head, and rolls to the next spare. A
 * roll costs an open and one write, and leaves the old head for the next force. Callers take turns.
 */
public final class SegmentWriter implements Closeable {
  /** Bounds the open descriptors when tiny segments fill faster than they are forced. */
  private static final int MAX_UNFORCED_FILES = 32;

  /**
   * The files that have been written since the last force. Whoever takes them closes the full ones.
   */
  public record Unforced(List<DiskFile> full, DiskFile head) {}

  private final SegmentStore store;
  private final ByteBuffer headerBlock = Ring.allocateAligned(SegmentHeader.DATA_OFFSET);

  private List<DiskFile> full = new ArrayList<>();
  private SegmentHeader head;
  private DiskFile headFile;

  public SegmentWriter(SegmentStore store) throws IOException {
    this.store = store;
    this.head = store.chain().head();
    this.headFile = store.openForWriting(head);
  }

  /** Returns the LSN at which the head is full. */
  public long fullLsn() {
    return head.fullLsn();
  }

  /** Writes whole blocks that fit in the head, of which the log's bytes reach {@code endLsn}. */
  public void write(ByteBuffer blocks, long lsn, long endLsn) throws IOException {
    headFile.writeFully(blocks, head.offsetOf(lsn));
    store.spares().wrote(endLsn);
  }

  /** Returns false while a force has to come first. */
  public boolean canRoll() {
    return full.size() < MAX_UNFORCED_FILES;
  }

  /** Starts the next segment, in which the first frame begins at the given LSN. */
  public void roll(long firstFrameLsn) throws IOException {
    Events.Span roll = Events.begin(Events.Kind.ROLL);
    SparePool.Spare spare = store.spares().poll();
    if (spare == null) {
      throw new IllegalStateException("An append was admitted past the space at " + fullLsn());
    }
    SegmentHeader next = head.next(spare.sequence(), spare.capacityBytes(), firstFrameLsn);
    DiskFile nextFile = store.openForWriting(next);
    full.add(headFile);
    head = next;
    headFile = nextFile;
    headFile.writeFully(headerBlock.clear().put(next.encode()).clear(), 0);
    store.extendChain(next);
    roll.finish(store.directory().path(), next.baseLsn(), next.fullLsn());
  }

  public Unforced takeUnforced() {
    if (full.isEmpty()) {
      return new Unforced(List.of(), headFile);
    }
    Unforced taken = new Unforced(full, headFile);
    full = new ArrayList<>();
    return taken;
  }

  @Override
  public void close() throws IOException {
    try (Resources files = new Resources()) {
      files.add(headFile);
      full.forEach(files::add);
    }
  }
}
