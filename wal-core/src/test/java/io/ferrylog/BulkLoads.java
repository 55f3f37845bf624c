package io.ferrylog;

import io.ferrylog.internal.simulation.Call;
import io.ferrylog.internal.simulation.MemoryDisk;
import io.ferrylog.internal.simulation.StoredFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Brings a log of {@link Logs#small} segments to where it writes to a hollow one. */
final class BulkLoads {
  private static final int MAX_ROUNDS = 100;

  private BulkLoads() {}

  /** Appends and syncs until the head is hollow and has room for a quarter of a segment more. */
  static NavigableMap<Long, ByteBuffer> untilHollow(Wal wal, MemoryDisk disk) throws IOException {
    NavigableMap<Long, ByteBuffer> records = new TreeMap<>();
    for (int round = 0; round < MAX_ROUNDS; round++) {
      records.putAll(Logs.append(wal, 1, 25_000));
      wal.sync();
      if (!wal.stats().preallocated() && hasRoom(wal, disk)) {
        awaitNextSpare(wal, disk);
        return records;
      }
    }
    throw new AssertionError("A bulk load did not get a hollow segment");
  }

  /** Without it, a fault that comes next would refuse appends before they reach the head. */
  private static void awaitNextSpare(Wal wal, MemoryDisk disk) throws IOException {
    while (StoredFiles.of(disk).list(Logs.DIRECTORY, ".wal").size() == wal.stats().segments()) {
      letHousekeeperStep(wal);
    }
    letHousekeeperStep(wal); // It has synced the name.
    letHousekeeperStep(wal); // It has opened the file.
  }

  /** The housekeeper does one step of its chores between any two requests. */
  private static void letHousekeeperStep(Wal wal) throws IOException {
    wal.releaseHold("none");
  }

  private static boolean hasRoom(Wal wal, MemoryDisk disk) throws IOException {
    return StoredFiles.of(disk).hasHole(head(wal, disk), 40 << 10);
  }

  /** Returns the segment that is being written, of a log that has freed none. */
  static Path head(Wal wal, MemoryDisk disk) throws IOException {
    return StoredFiles.of(disk).list(Logs.DIRECTORY, ".wal").get(wal.stats().segments() - 1);
  }

  static boolean isOnStandby(Call call) {
    return call.path().toString().contains("standby");
  }

  static List<Path> standbys(MemoryDisk disk) throws IOException {
    return StoredFiles.of(disk).list(Logs.DIRECTORY, "").stream()
        .filter(file -> file.toString().contains("standby"))
        .toList();
  }
}
