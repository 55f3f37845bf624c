package io.ferrylog.crash;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.error.WalFullException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Runs a log on a file system that really has no block left. */
final class FullDisk {
  private static final long ROOM_BYTES = 16 << 20;
  private static final int BLOCK_BYTES = 4096;
  private static final int REOPENINGS = 3;
  private static final int REFILLS = 3;

  private final Mount volume;
  private final WalOptions options;
  private final NavigableMap<Long, Long> accepted = new TreeMap<>();
  private long nextId;

  private FullDisk(Mount volume, boolean directIo) {
    this.volume = volume;
    this.options =
        WalOptions.builder().directIo(directIo).segmentBytes(1 << 20).bufferBytes(1 << 20).build();
  }

  /** Returns a summary, if the log kept its promises. */
  static String run(FileSystem fileSystem, boolean directIo, Path scratch)
      throws IOException, InterruptedException {
    try (Mount volume = Mount.fresh(fileSystem, scratch)) {
      return new FullDisk(volume, directIo).run();
    }
  }

  private String run() throws IOException, InterruptedException {
    Path ballast = Files.createFile(volume.resolve("ballast"));
    long freeBytes = Files.getFileStore(ballast).getUsableSpace();
    Tools.run("fallocate", "--length", freeBytes - ROOM_BYTES, ballast);
    try (Wal wal = open()) {
      appendUntilRefused(wal);
      takeLastBlocks(ballast);
      checkRecords(wal);
    }
    long firstFill = nextId;
    for (int i = 0; i < REOPENINGS; i++) {
      takeLastBlocks(ballast);
      try (Wal wal = open()) {
        checkRecords(wal);
      }
    }
    takeLastBlocks(ballast);
    try (Wal wal = open()) {
      for (int i = 0; i < REFILLS; i++) {
        appendUntilRefused(wal);
        takeLastBlocks(ballast);
        truncateAndResume(wal);
        checkRecords(wal);
      }
    }
    try (Wal wal = open()) {
      checkRecords(wal);
    }
    return String.format(
        Locale.ROOT,
        "refused cleanly after %,d records, opened %d times with no free block,"
            + " took %,d more after %d truncations",
        firstFill,
        REOPENINGS + 1,
        nextId - firstFill,
        REFILLS);
  }

  private Wal open() throws IOException {
    return Wal.open(volume.resolve("log"), options);
  }

  private void appendUntilRefused(Wal wal) throws IOException {
    try {
      while (true) {
        note(wal.append(Records.payload(nextId)));
      }
    } catch (WalFullException refused) {
      wal.sync();
    }
  }

  private void truncateAndResume(Wal wal) throws IOException, InterruptedException {
    long keptLsn = accepted.lastKey();
    wal.truncateBefore(keptLsn);
    accepted.headMap(keptLsn).clear();
    for (int i = 0; i < 1000; i++) {
      long lsn = wal.tryAppend(Records.payload(nextId), Duration.ofMinutes(1));
      BrokenPromise.unless(lsn != Wal.NO_LSN, "Appends do not resume after truncateBefore");
      note(lsn);
    }
    wal.sync();
  }

  private void note(long lsn) {
    accepted.put(lsn, nextId++);
  }

  private void checkRecords(Wal wal) throws IOException {
    BrokenPromise.unless(
        Records.replay(wal).equals(accepted), "The log does not hold exactly what it accepted");
  }

  /** Plays another program, which takes every block that it can get. */
  private static void takeLastBlocks(Path ballast) throws IOException {
    try (FileChannel file = FileChannel.open(ballast, StandardOpenOption.APPEND)) {
      long sizeBefore;
      do {
        sizeBefore = file.size();
        growUntilFull(file);
        file.force(true); // gives back blocks that were set aside for the writes
      } while (file.size() > sizeBefore);
    }
  }

  private static void growUntilFull(FileChannel file) {
    try {
      while (true) {
        file.write(ByteBuffer.allocate(BLOCK_BYTES));
      }
    } catch (IOException full) {
      // That is the aim.
    }
  }
}
