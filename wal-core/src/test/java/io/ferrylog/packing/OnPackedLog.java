package io.ferrylog.packing;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.format.Checksums;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.testkit.SimulatedDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** A test on the test kit's disk, which looks into the log's files and forges them. */
abstract class OnPackedLog {
  final SimulatedDisk disk = SimulatedDisk.create(1);
  final Path directory = disk.path("/log");
  final WalOptions.Builder options = Logs.small();

  @AfterEach
  void killTheProcess() {
    disk.kill();
  }

  Wal open() throws IOException {
    return Wal.open(directory, options.build());
  }

  /** Returns the bytes of every file under a folder. */
  static Map<Path, ByteBuffer> filesIn(Path folder) throws IOException {
    Map<Path, ByteBuffer> files = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        files.put(file, ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN));
      }
    }
    return files;
  }

  /** A segment's file, and its bytes. */
  record SegmentBytes(Path file, SegmentHeader header, ByteBuffer bytes) {
    /** Returns a view from a frame's start on. */
    ByteBuffer from(long lsn) {
      return bytes
          .duplicate()
          .position((int) header.offsetOf(lsn))
          .slice()
          .order(ByteOrder.LITTLE_ENDIAN);
    }

    void store() throws IOException {
      Files.write(file, ByteBuffer.allocate(bytes.limit()).put(bytes.duplicate()).array());
    }
  }

  static SegmentBytes segmentAt(Path log, long lsn) throws IOException {
    for (Map.Entry<Path, ByteBuffer> file : filesIn(log).entrySet()) {
      SegmentHeader header = SegmentHeader.decode(file.getValue(), file.getKey());
      if (header != null && header.baseLsn() <= lsn && lsn < header.fullLsn()) {
        return new SegmentBytes(file.getKey(), header, file.getValue());
      }
    }
    throw new AssertionError("No segment has LSN " + lsn);
  }

  /** Changes a frame, and repairs its checksum. */
  void forge(long lsn, Consumer<ByteBuffer> edit) throws IOException {
    SegmentBytes segment = segmentAt(directory, lsn);
    edit.accept(segment.from(lsn));
    Checksums.repairFrame(segment.from(lsn), 0, lsn, segment.header().salt());
    segment.store();
  }

  /** Changes both copies of the control file's state, and repairs their checksums. */
  void forgeState(Consumer<ByteBuffer> edit) throws IOException {
    Path control = directory.resolve("ferrylog.control");
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(control));
    for (int offset : List.of(8192, 12288)) {
      ByteBuffer state = bytes.slice(offset, 4096).order(ByteOrder.LITTLE_ENDIAN);
      edit.accept(state);
      Checksums.repairEnvelope(state);
    }
    Files.write(control, bytes.array());
  }
}
