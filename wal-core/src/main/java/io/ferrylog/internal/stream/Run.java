package io.ferrylog.internal.stream;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The places of up to 64 entries whose indexes are consecutive and whose LSNs rise, in about five
 * bytes each. They are {@link Varints}: the first entry's size, and then for each other its
 * distance from the one before and its size. The saved index has the same bytes, so loading is a
 * copy and a check.
 */
final class Run {
  private static final int MAX_ENTRIES = 64;

  /** A longer run is compact enough by itself, and copying it would slow an opening. */
  private static final int MAX_COPIED_ENTRIES = 16;

  private final long firstIndex;
  private final long firstLsn;
  private long lastLsn;
  private long bytes;
  private int count;
  private byte[] data;
  private int length;

  private Run(long firstIndex, int count, long firstLsn, long lastLsn, long bytes, byte[] data) {
    this.firstIndex = firstIndex;
    this.count = count;
    this.firstLsn = firstLsn;
    this.lastLsn = lastLsn;
    this.bytes = bytes;
    this.data = data;
    this.length = data.length;
  }

  static Run of(long index, Place place) {
    ByteBuffer size = Varints.put(ByteBuffer.allocate(Varints.MAX_BYTES), place.bytes());
    byte[] data = Arrays.copyOf(size.array(), size.position());
    return new Run(index, 1, place.lsn(), place.lsn(), place.bytes(), data);
  }

  /** Returns a run of the entry after its last, with room for as many bytes as this one took. */
  Run continuedBy(Place place) {
    Run next = of(nextIndex(), place);
    next.data = Arrays.copyOf(next.data, length + 2 * Varints.MAX_BYTES);
    return next;
  }

  /** Takes what {@link #toChange} made, and throws a runtime exception for nonsense. */
  static Run of(Change saved) {
    ByteBuffer source = saved.data();
    long count = saved.nextIndex() - saved.index();
    if (count < 1 || count > MAX_ENTRIES) {
      throw new IllegalArgumentException("A run cannot have " + count + " entries");
    }
    long firstLsn = Varints.get(source);
    long lastLsn = firstLsn + Varints.get(source);
    long bytes = Varints.get(source);
    byte[] data = new byte[source.remaining()];
    source.get(data);
    Run run = new Run(saved.index(), (int) count, firstLsn, lastLsn, bytes, data);
    run.checkPlaces();
    return run;
  }

  /** Places that make no sense are refused as they are loaded, and not by some later read. */
  private void checkPlaces() {
    Cursor cursor = new Cursor();
    long sum = 0;
    long previousLsn = 0;
    boolean rises = true;
    do {
      rises &= cursor.lsn > previousLsn;
      previousLsn = cursor.lsn;
      sum += cursor.size;
    } while (cursor.next());
    if (!rises || cursor.lsn != lastLsn || sum != bytes || cursor.source.hasRemaining()) {
      throw new IllegalArgumentException("A run's places do not add up");
    }
  }

  Change toChange(long streamId) {
    ByteBuffer saved = ByteBuffer.allocate(3 * Varints.MAX_BYTES + length);
    Varints.put(saved, firstLsn);
    Varints.put(saved, lastLsn - firstLsn);
    Varints.put(saved, bytes).put(data, 0, length);
    return new Change(Kind.RUN, streamId, firstIndex, nextIndex(), 0, saved.flip());
  }

  long firstIndex() {
    return firstIndex;
  }

  long nextIndex() {
    return firstIndex + count;
  }

  int count() {
    return count;
  }

  long firstLsn() {
    return firstLsn;
  }

  long lastLsn() {
    return lastLsn;
  }

  /** Returns what the entries take in the log. */
  long bytes() {
    return bytes;
  }

  /** Adds an entry at the end, if it belongs there and there is room. */
  boolean tryAdd(long index, Place place) {
    if (!canTake(index, 1, place.lsn())) {
      return false;
    }
    ByteBuffer end = roomFor(2 * Varints.MAX_BYTES);
    Varints.put(Varints.put(end, place.lsn() - lastLsn), place.bytes());
    grow(1, place.lsn(), place.bytes(), end);
    return true;
  }

  /** Adds another run's entries at the end, if they are few, belong there and have room. */
  boolean tryAdd(Run other) {
    if (other.count > MAX_COPIED_ENTRIES
        || !canTake(other.firstIndex, other.count, other.firstLsn)) {
      return false;
    }
    ByteBuffer end = roomFor(Varints.MAX_BYTES + other.length);
    Varints.put(end, other.firstLsn - lastLsn).put(other.data, 0, other.length);
    grow(other.count, other.lastLsn, other.bytes, end);
    return true;
  }

  private boolean canTake(long index, int entries, long lsn) {
    return index == nextIndex() && count + entries <= MAX_ENTRIES && lsn > lastLsn;
  }

  private ByteBuffer roomFor(int moreBytes) {
    if (length + moreBytes > data.length) {
      data = Arrays.copyOf(data, Math.max(length + moreBytes, 2 * length));
    }
    return ByteBuffer.wrap(data).position(length);
  }

  private void grow(int entries, long newLastLsn, long entryBytes, ByteBuffer end) {
    count += entries;
    lastLsn = newLastLsn;
    bytes += entryBytes;
    length = end.position();
    if (count == MAX_ENTRIES && data.length - length > length / 8) {
      data = Arrays.copyOf(data, length);
    }
  }

  /** Returns a copy of the entries from one index up to another, of which it has at least one. */
  Run slice(long fromIndex, long toIndex) {
    Cursor cursor = cursorAt(fromIndex);
    int start = cursor.sizeOffset;
    long sliceLsn = cursor.lsn;
    long sliceBytes = cursor.size;
    while (cursor.index + 1 < toIndex && cursor.next()) {
      sliceBytes += cursor.size;
    }
    byte[] copy = Arrays.copyOfRange(data, start, cursor.source.position());
    return new Run(
        fromIndex, (int) (cursor.index + 1 - fromIndex), sliceLsn, cursor.lsn, sliceBytes, copy);
  }

  /** Returns a cursor on an entry that it has. */
  Cursor cursorAt(long index) {
    Cursor cursor = new Cursor();
    while (cursor.index < index && cursor.next()) {}
    return cursor;
  }

  /** Returns its entries from one LSN up to another, or null if it has none there. */
  @Nullable Run between(long fromLsn, long toLsn) {
    long fromIndex = indexFrom(fromLsn);
    long toIndex = indexFrom(toLsn);
    if (fromIndex == toIndex) {
      return null;
    }
    return toIndex - fromIndex == count ? this : slice(fromIndex, toIndex);
  }

  /** Returns the index of the first entry at or after an LSN, or the next index. */
  private long indexFrom(long lsn) {
    if (lsn > lastLsn) {
      return nextIndex();
    }
    Cursor cursor = new Cursor();
    while (cursor.lsn < lsn && cursor.next()) {}
    return cursor.index;
  }

  /** Stands on one entry, which is the first until it moves. */
  final class Cursor {
    private final ByteBuffer source = ByteBuffer.wrap(data, 0, length);
    long index = firstIndex;
    long lsn = firstLsn;
    int size = (int) Varints.get(source);
    private int sizeOffset;

    /** Moves on, unless this is the last entry. */
    boolean next() {
      if (index + 1 == nextIndex()) {
        return false;
      }
      index++;
      lsn += Varints.get(source);
      sizeOffset = source.position();
      size = (int) Varints.get(source);
      return true;
    }
  }
}
