package io.ferrylog.damage;

import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.WalView;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.internal.format.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A damaged length is rejected before memory is allocated for it. */
class HugeLengthTest {
  private static final int HEAP_BYTES = 32 << 20;
  private static final int LARGEST_FRAME = Frame.MAX_PAYLOAD_BYTES + Frame.HEADER_BYTES;

  @Test
  void lengthsBeyondTheHeapAreRejected(@TempDir Path directory) throws Exception {
    Path output = directory.resolve("output");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + HEAP_BYTES,
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                SmallHeap.class.getName(),
                directory.toString())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(child.waitFor(5, TimeUnit.MINUTES)).isTrue();
    } finally {
      child.destroyForcibly();
    }
    assertThat(child.exitValue()).as(Files.readString(output)).isZero();
  }

  /** The child process. A failed assertion ends it with status 1. */
  static final class SmallHeap {
    private SmallHeap() {}

    public static void main(String[] args) throws IOException {
      // The last length is one that the log is long enough for.
      int[] words = {-1, Frame.SKIP - 1, LARGEST_FRAME, HEAP_BYTES + 1};
      belowTheMark(Path.of(args[0], "long"), words);
      for (int word : words) {
        pastTheMark(Path.of(args[0], "tail" + word), word);
      }
    }

    private static void belowTheMark(Path directory, int[] words) throws IOException {
      long lsn;
      try (Wal wal = Wal.open(directory)) {
        wal.append(new byte[1]);
        lsn = wal.nextLsn();
        byte[] payload = new byte[1 << 20];
        while (wal.nextLsn() < lsn + HEAP_BYTES + payload.length) {
          wal.append(payload);
        }
      }
      for (int word : words) {
        overwriteWord(directory, lsn, word);
        try (WalView log = Wal.openReadOnly(directory)) {
          assertThrows(WalCorruptedException.class, () -> Logs.readAll(log));
          assertThrows(WalCorruptedException.class, () -> log.read(lsn));
          assertThrows(WalCorruptedException.class, () -> log.backwardReader(lsn + 1));
        }
      }
      assertThat(Wal.salvage(directory).endLsn()).isEqualTo(lsn);
    }

    private static void pastTheMark(Path directory, int word) throws IOException {
      long endLsn;
      try (Wal wal = Wal.open(directory, Logs.small().build())) {
        wal.append(new byte[1]);
        endLsn = wal.nextLsn();
      }
      overwriteWord(directory, endLsn, word);
      try (Wal wal = Wal.open(directory, Logs.small().build())) {
        assertThat(wal.recoveryReport().endLsn()).isEqualTo(endLsn);
      }
    }

    /** In the first segment, LSNs are offsets. */
    private static void overwriteWord(Path directory, long lsn, int word) throws IOException {
      try (FileChannel file = FileChannel.open(directory.resolve("0000000000000001.wal"), WRITE)) {
        file.write(ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(0, word), lsn);
      }
    }
  }
}
