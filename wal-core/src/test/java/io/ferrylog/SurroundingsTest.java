package io.ferrylog;

import static io.ferrylog.Logs.payload;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A log among other files, under other locales and on virtual threads, on the real file system. */
@Timeout(300)
class SurroundingsTest {
  @TempDir Path directory;

  @Test
  void strangersInTheDirectoryAreIgnoredAndNeverTouched() throws Exception {
    Path lostAndFound = Files.createDirectory(directory.resolve("lost+found"));
    NavigableMap<Long, ByteBuffer> records;
    try (Wal wal = Wal.open(directory, Logs.small().build())) {
      records = Logs.append(wal, 200, 1000);
    }
    byte[] segment = Files.readAllBytes(directory.resolve("0000000000000001.wal"));
    List<Path> strangers =
        Stream.of(
                ".DS_Store",
                "0000000000000001.wal~",
                "._0000000000000002.wal",
                "00000000000000FF.wal",
                "ffffffffffffffff.wal",
                "1.wal",
                "notes.ring",
                "ferrylog.control.bak")
            .map(directory::resolve)
            .toList();
    for (Path stranger : strangers) {
      Files.write(stranger, segment);
    }

    try (Wal wal = Wal.open(directory, Logs.small().maxSpareBytes(0).build())) {
      assertThat(Logs.readAll(wal)).isEqualTo(records);
      wal.truncateBefore(records.lastKey());
      wal.truncateFrom(records.lastKey());
    }

    assertThat(lostAndFound).isEmptyDirectory();
    assertThat(strangers).allSatisfy(stranger -> assertThat(stranger).hasBinaryContent(segment));
  }

  @Test
  void fileInPlaceOfTheDirectoryIsNamedAndLeftAlone() throws Exception {
    Path file = Files.writeString(directory.resolve("file"), "text");

    assertThatThrownBy(() -> Wal.open(file))
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll(file.toString(), "directory");

    assertThat(file).hasContent("text");
  }

  /** Adds twenty records, in as many segments. */
  static final class Writer {
    public static void main(String[] args) throws IOException {
      try (Wal wal = Wal.open(Path.of(args[0]), Logs.small().build())) {
        Logs.append(wal, 20, 60_000);
        wal.hold("TITLE", wal.firstLsn());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"ar,EG", "tr,TR"})
  void logWrittenUnderAnotherLocaleHasAllItsRecords(String language, String country)
      throws Exception {
    String printed =
        new ChildJvm("-Duser.language=" + language, "-Duser.country=" + country)
            .run(Writer.class, directory);

    assertThat(printed).as("with no flag for the log, nothing is printed").isEmpty();
    try (Wal wal = Wal.open(directory)) {
      assertThat(Logs.readAll(wal))
          .hasSize(20)
          .allSatisfy((lsn, bytes) -> assertThat(bytes).isEqualTo(payload(lsn, 60_000)));
      assertThat(wal.holds()).containsOnlyKeys("TITLE");
    }
  }

  @Test
  void logNeedsNoModuleBeyondJavaSe() throws Exception {
    assertThat(new ChildJvm("--limit-modules", "java.se").run(Writer.class, directory)).isEmpty();

    try (Wal wal = Wal.open(directory)) {
      assertThat(Logs.readAll(wal)).hasSize(20);
    }
  }

  /** Commits and reads on ten thousand virtual threads, which fill the buffer many times over. */
  static final class VirtualCommitters {
    public static void main(String[] args) throws Exception {
      var threads =
          (ExecutorService)
              Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      try (Wal wal = Wal.open(Path.of(args[0]), Logs.small().segmentBytes(1 << 20).build())) {
        Callable<Boolean> committer =
            () -> wal.read(wal.commit(payload(1, 500))).equals(payload(1, 500));
        int intact = 0;
        for (Future<Boolean> result : threads.invokeAll(Collections.nCopies(10_000, committer))) {
          intact += result.get() ? 1 : 0;
        }
        System.out.println(intact);
      }
    }
  }

  @Test
  void tenThousandVirtualThreadsCommitOnTwoCarriers() throws Exception {
    assumeTrue(Runtime.version().feature() >= 21, "virtual threads need JDK 21");
    ChildJvm twoCarriers =
        new ChildJvm(
            "-Djdk.virtualThreadScheduler.parallelism=2",
            "-Djdk.virtualThreadScheduler.maxPoolSize=2");

    assertThat(twoCarriers.run(VirtualCommitters.class, directory)).isEqualTo("10000");
  }
}
