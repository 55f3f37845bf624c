package io.ferrylog.sim;

import static io.ferrylog.sim.SimulatedDisk.BLOCK_BYTES;

import java.util.Collection;

/** The arithmetic of disk space. A file takes its size in whole blocks, and nothing else counts. */
final class Space {
  static final long UNLIMITED = Long.MAX_VALUE;

  private Space() {}

  /** Rounds up to a multiple of the block size. */
  static long wholeBlocks(long bytes) {
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
  }

  static long usedBy(Collection<Inode> files) {
    return files.stream().mapToLong(file -> wholeBlocks(file.size())).sum();
  }

  /** Returns the size that a file can reach with so many bytes free, which may be negative. */
  static long maxSize(Inode file, long freeBytes) {
    return wholeBlocks(file.size()) + Math.max(0, freeBytes) / BLOCK_BYTES * BLOCK_BYTES;
  }
}
