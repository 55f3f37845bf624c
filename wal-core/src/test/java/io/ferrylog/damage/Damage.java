package io.ferrylog.damage;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.format.Script;
import io.ferrylog.internal.format.ControlImage;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.simulation.MemoryDisk;
import io.ferrylog.internal.simulation.StoredFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * One harm to one file.
 *
 * @param mask the bits that are flipped in the byte at the offset, or {@link #CUT}
 */
record Damage(Path file, int offset, int mask) {
  static final int CUT = 0;

  /** Asks for the long run. */
  static final boolean THOROUGH = Boolean.getBoolean("ferrylog.damage.thorough");

  private static final int ONE_IN = Integer.getInteger("ferrylog.damage.oneIn", 1);

  /** Padding, spares and the middle of large records are sampled, so many bytes apart. */
  private static final int STRIDE = THOROUGH ? 61 : 16381;

  /** Of a larger record only so many bytes count as in use. */
  private static final int MAX_FRAME_BYTES = 32;

  /** Returns a copy of a disk that has this damage. */
  MemoryDisk on(MemoryDisk healthy) throws IOException {
    MemoryDisk disk = healthy.image();
    if (mask == CUT) {
      StoredFiles.of(disk).cut(file, offset);
    }
    for (int bit = 0; bit < Byte.SIZE; bit++) {
      if ((mask >> bit & 1) != 0) {
        StoredFiles.of(disk).flipBit(file, offset, bit);
      }
    }
    return disk;
  }

  /** Returns a flip and a cut at each byte in use, and a flip of each bit of a length or flags. */
  static List<Damage> all(Script.Result log, Path directory) throws IOException {
    List<Damage> all = new ArrayList<>();
    for (Path file : StoredFiles.of(log.disk()).list(directory, "")) {
      byte[] bytes = StoredFiles.of(log.disk()).read(file);
      BitSet offsets = structures(bytes);
      for (int offset = 0; offset < bytes.length; offset += STRIDE) {
        offsets.set(offset);
      }
      SegmentHeader header = SegmentHeader.decode(ByteBuffer.wrap(bytes), file);
      if (header != null) {
        frameBytes(log, header, MAX_FRAME_BYTES).forEach(offsets::set);
        for (int offset : frameBytes(log, header, Integer.BYTES).toArray()) {
          IntStream.range(0, Byte.SIZE).forEach(bit -> all.add(new Damage(file, offset, 1 << bit)));
        }
      }
      for (int offset : offsets.get(0, bytes.length).stream().toArray()) {
        all.add(new Damage(file, offset, 0xFF));
        all.add(new Damage(file, offset, CUT));
      }
    }
    return all;
  }

  /** Headers, seals, marks and states: each starts a sector, and zeros follow its last field. */
  private static BitSet structures(byte[] bytes) {
    BitSet offsets = new BitSet();
    boolean isControl = bytes.length == ControlImage.FILE_BYTES;
    for (int start : isControl ? List.of(0, 4096, 8192, 12288) : List.of(0, 512)) {
      for (int offset = start; offset < Math.min(start + 512, bytes.length); offset++) {
        if (bytes[offset] != 0) {
          offsets.set(start, (offset / Long.BYTES + 1) * Long.BYTES);
        }
      }
    }
    return offsets;
  }

  /** Returns the offsets in a segment of the first so many bytes of each frame. */
  private static IntStream frameBytes(Script.Result log, SegmentHeader segment, int count) {
    return log.frames().entrySet().stream()
        .flatMapToLong(frame -> LongStream.range(frame.getKey(), frame.getValue()).limit(count))
        .filter(lsn -> lsn >= segment.baseLsn() && lsn < segment.fullLsn())
        .mapToInt(lsn -> (int) segment.offsetOf(lsn));
  }

  /** Runs a check on each damage, or on a seeded sample, and names the one that fails it. */
  static void checkEach(List<Damage> damages, ThrowingConsumer<Damage> check) {
    assertThat(damages).isNotEmpty();
    SplittableRandom random = new SplittableRandom(1);
    for (Damage damage : damages) {
      if (!THOROUGH && random.nextInt(ONE_IN) > 0) {
        continue;
      }
      try {
        check.accept(damage);
      } catch (Throwable e) {
        throw new AssertionError("After " + damage + ": " + e, e);
      }
    }
  }

  @Override
  public String toString() {
    String harm = mask == CUT ? "a cut" : "a flip of 0x" + Integer.toHexString(mask);
    return harm + " at offset " + offset + " of " + file.getFileName();
  }
}
