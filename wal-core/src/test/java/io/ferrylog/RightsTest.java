package io.ferrylog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ferrylog.internal.format.Lsns;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** New files and copies have the owner and mode of the log that they belong to. */
@Timeout(300)
@DisabledOnOs(OS.WINDOWS)
class RightsTest {
  private static final int SOMEBODY = 54_321;

  @TempDir Path scratch;
  private Path log;

  @BeforeEach
  void makeLog() throws IOException {
    log = scratch.resolve("log");
    grow();
  }

  @ParameterizedTest
  @CsvSource({"rwx------,rw-------", "rwxrwx---,rw-rw----"})
  void modeIsKeptAsTheLogGrowsIsBackedUpAndIsSalvaged(String ofFolders, String ofFiles)
      throws Exception {
    setModes(log, ofFolders, ofFiles);

    grow();
    try (Wal wal = Wal.open(log, Logs.small().build())) {
      wal.backup(scratch.resolve("backup"));
    }
    loseControlAndSalvage();

    assertModes(log, ofFolders, ofFiles);
    assertModes(scratch.resolve("backup"), ofFolders, ofFiles);
  }

  @Test
  void restoreHasTheArchivesModeAndCanBeWritten() throws Exception {
    Path archive = Files.createDirectory(scratch.resolve("archive"));
    SegmentArchiver copier = file -> Files.copy(file, archive.resolve(file.getFileName()));
    try (Wal wal = Wal.open(log, Logs.small().archiver(copier).build())) {
      Eventually.holds("it archives", () -> RealFiles.list(archive).size() > 2);
    }
    setModes(archive, "rwx------", "r--------");

    Wal.restore(archive, scratch.resolve("restored"), Lsns.FIRST);

    assertModes(scratch.resolve("restored"), "rwx------", "rw-------");
  }

  @Test
  void rootLeavesALogToItsOwner() throws Exception {
    assumeTrue(Files.getAttribute(log, "unix:uid").equals(0), "only root can give files away");
    for (Path path : allIn(log)) {
      Files.setAttribute(path, "unix:uid", SOMEBODY);
      Files.setAttribute(path, "unix:gid", SOMEBODY);
    }

    loseControlAndSalvage();
    grow();

    for (Path path : allIn(log)) {
      assertThat(Files.readAttributes(path, "unix:uid,gid").values())
          .as("%s", path)
          .containsOnly(SOMEBODY);
    }
  }

  private void grow() throws IOException {
    try (Wal wal = Wal.open(log, Logs.small().build())) {
      Logs.append(wal, 30, 10_000);
    }
  }

  private void loseControlAndSalvage() throws IOException {
    Files.delete(log.resolve("ferrylog.control"));
    Files.delete(log.resolve("ferrylog.lock"));
    Wal.salvage(log);
    assertThat(log.resolve("salvage-1")).isNotEmptyDirectory();
  }

  private static void setModes(Path root, String ofFolders, String ofFiles) throws IOException {
    for (Path path : allIn(root)) {
      String mode = Files.isDirectory(path) ? ofFolders : ofFiles;
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
    }
  }

  private static void assertModes(Path root, String ofFolders, String ofFiles) throws IOException {
    for (Path path : allIn(root)) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
          .as("%s", path)
          .isEqualTo(Files.isDirectory(path) ? ofFolders : ofFiles);
    }
  }

  private static List<Path> allIn(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.toList();
    }
  }
}
