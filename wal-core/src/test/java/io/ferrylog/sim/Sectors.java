package io.ferrylog.sim;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** One version of a file's bytes. A sector's array never changes, so all copies share it. */
final class Sectors {
  static final int SECTOR_BYTES = 512;
  private static final byte[] ZEROS = new byte[SECTOR_BYTES];

  private byte[][] sectors = new byte[0][];
  private long size;

  static int indexOf(long offset) {
    return Math.toIntExact(offset / SECTOR_BYTES);
  }

  /** Returns how many sectors hold so many bytes. */
  static int countFor(long bytes) {
    return indexOf(bytes + SECTOR_BYTES - 1);
  }

  /** Returns an unchanging copy of a sector. All sectors of zeros are one array. */
  static byte[] freeze(byte[] sector) {
    return Arrays.equals(sector, ZEROS) ? ZEROS : sector.clone();
  }

  long size() {
    return size;
  }

  byte[] get(int index) {
    return index < sectors.length && sectors[index] != null ? sectors[index] : ZEROS;
  }

  /** Returns whether any sector of a block has been written. The others are holes. */
  boolean hasBlock(long block) {
    int first = indexOf(block * SimulatedDisk.BLOCK_BYTES);
    int end = Math.min(first + SimulatedDisk.BLOCK_BYTES / SECTOR_BYTES, sectors.length);
    for (int i = first; i < end; i++) {
      if (sectors[i] != null) {
        return true;
      }
    }
    return false;
  }

  void set(int index, byte[] sector) {
    if (index >= sectors.length) {
      sectors = Arrays.copyOf(sectors, Math.max(index + 1, 2 * sectors.length));
    }
    sectors[index] = sector;
  }

  void resize(long newSize) {
    boolean shrinks = newSize < size;
    size = newSize;
    if (shrinks) {
      clearPastEnd();
    }
  }

  /** Zeroes all that lies past the end, so that it cannot come back when the file grows. */
  void clearPastEnd() {
    sectors = Arrays.copyOf(sectors, countFor(size));
    int used = (int) (size % SECTOR_BYTES);
    if (used != 0) {
      byte[] last = get(indexOf(size)).clone();
      Arrays.fill(last, used, SECTOR_BYTES, (byte) 0);
      set(indexOf(size), last);
    }
  }

  /** Fills the buffer with the bytes at an offset. */
  void read(ByteBuffer target, long offset) {
    long next = offset;
    while (target.hasRemaining()) {
      int start = (int) (next % SECTOR_BYTES);
      int count = Math.min(target.remaining(), SECTOR_BYTES - start);
      target.put(get(indexOf(next)), start, count);
      next += count;
    }
  }

  Sectors copy() {
    var copy = new Sectors();
    copy.sectors = sectors.clone();
    copy.size = size;
    return copy;
  }
}
