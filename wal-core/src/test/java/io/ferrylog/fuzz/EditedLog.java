package io.ferrylog.fuzz;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.ferrylog.format.Checksums;
import io.ferrylog.format.Fixture;
import io.ferrylog.format.LogFiles;
import io.ferrylog.internal.format.ControlImage;
import io.ferrylog.internal.format.ControlState;
import io.ferrylog.internal.format.RingHeader;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.simulation.MemoryDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A stored log after edits that any bytes describe, with its checksums repaired. The first byte
 * picks the log. Each edit has 11 bytes: which file, what to do, which field, and a value.
 */
final class EditedLog {
  static final int EDIT_BYTES = 11;

  private static final int MAX_EDITS = 8;
  private static final Map<Fixture, Map<String, byte[]>> STORED = new ConcurrentHashMap<>();

  private enum Edit {
    SET_FIELD,
    ADD_TO_FIELD,
    ADD_BLOCKS_TO_FIELD,
    SET_MARK,
    SET_FRAME,
    CUT,
    DELETE,
    COPY
  }

  private final NavigableMap<String, byte[]> files = new TreeMap<>();

  static MemoryDisk describedBy(byte[] input) throws IOException {
    ByteBuffer edits = ByteBuffer.wrap(input).order(LITTLE_ENDIAN);
    EditedLog log =
        new EditedLog(pick(List.of(Fixture.values()), input.length > 0 ? edits.get() : 0));
    for (int i = 0; i < MAX_EDITS && edits.remaining() >= EDIT_BYTES && !log.files.isEmpty(); i++) {
      String name = pick(List.copyOf(log.files.keySet()), edits.get());
      log.apply(name, pick(List.of(Edit.values()), edits.get()), edits.get(), edits.getLong());
    }
    return LogFiles.onDisk(log.files);
  }

  private EditedLog(Fixture fixture) throws IOException {
    if (!STORED.containsKey(fixture)) {
      STORED.put(fixture, fixture.files());
    }
    STORED.get(fixture).forEach((name, bytes) -> files.put(name, bytes.clone()));
    files.keySet().removeIf(name -> name.contains("reserve") || name.contains("lock"));
  }

  private static <T> T pick(List<T> choices, int index) {
    return choices.get(Math.floorMod(index, choices.size()));
  }

  private void apply(String name, Edit edit, int field, long value) throws IOException {
    byte[] bytes = files.get(name);
    ByteBuffer file = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
    int offset = Math.floorMod(value, bytes.length + 1);
    switch (edit) {
      case SET_FIELD -> editField(name, file, field, old -> value);
      case ADD_TO_FIELD -> editField(name, file, field, old -> old + (byte) value);
      case ADD_BLOCKS_TO_FIELD -> editField(name, file, field, old -> old + 4096 * (byte) value);
      case SET_MARK -> setMark(name, file, value);
      case SET_FRAME -> setFrame(file, offset, field << 28 | (int) (value >>> 48));
      case CUT -> files.put(name, Arrays.copyOf(bytes, offset));
      case DELETE -> files.remove(name);
      case COPY -> files.put(HexFormat.of().toHexDigits(field & 15L) + ".wal", bytes.clone());
    }
  }

  private static void editField(String name, ByteBuffer file, int field, LongUnaryOperator change) {
    boolean isControl = name.equals(LogFiles.CONTROL);
    int length = isControl ? ControlState.ENCODED_BYTES : SegmentHeader.ENCODED_BYTES;
    int start = isControl ? ControlImage.stateOffset(0) : 0;
    if (file.limit() >= start + length) {
      ByteBuffer structure = file.slice(start, length).order(LITTLE_ENDIAN);
      int offset = 40 + Long.BYTES * Math.floorMod(field, 12);
      Checksums.repairEnvelope(
          structure.putLong(offset, change.applyAsLong(structure.getLong(offset))));
    }
  }

  /** Sets all marks of a control file, or {@code written} in another. */
  private static void setMark(String name, ByteBuffer file, long lsn) {
    if (name.equals(LogFiles.CONTROL) && file.limit() == ControlImage.FILE_BYTES) {
      long salt = file.getLong(ControlImage.stateOffset(0) + 56);
      for (int offset : List.of(0, ControlImage.MARK_BYTES, ControlImage.FALLBACK_MARK_OFFSET)) {
        ControlImage.putMark(file, offset, lsn, salt);
      }
    } else if (file.limit() >= RingHeader.BLOCK_BYTES) {
      file.putLong(RingHeader.WRITTEN_OFFSET, lsn);
    }
  }

  private static void setFrame(ByteBuffer file, int offset, int word) throws IOException {
    SegmentHeader segment = SegmentHeader.decode(file, Path.of("edited"));
    if (segment != null && offset >= SegmentHeader.DATA_OFFSET && offset <= file.limit() - 4) {
      long lsn = segment.baseLsn() + offset - SegmentHeader.DATA_OFFSET;
      Checksums.repairFrame(file.putInt(offset, word), offset, lsn, segment.salt());
    }
  }

  /** Each stored log, with edits that change nothing yet. */
  static Stream<byte[]> seeds() {
    return IntStream.range(0, Fixture.values().length)
        .mapToObj(
            fixture -> {
              ByteBuffer seed = ByteBuffer.allocate(1 + 2 * EDIT_BYTES).put(0, (byte) fixture);
              byte add = (byte) List.of(Edit.values()).indexOf(Edit.ADD_TO_FIELD);
              return seed.put(2, add)
                  .put(1 + EDIT_BYTES, (byte) -2)
                  .put(2 + EDIT_BYTES, add)
                  .array();
            });
  }
}
