package io.ferrylog.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Logs;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * Makes the same random calls on a real directory and a simulated one, and compares the results.
 */
@EnabledOnOs(OS.LINUX)
class LikeLinuxTest {
  private static final List<String> NAMES =
      List.of("a", "b", "d", "e", "d/a", "d/e", "e/a", "d/e/a");

  @TempDir Path real;

  /** Returns the result, or the kind of exception. Which IOException it is varies among JDKs. */
  private static String outcome(Callable<?> call) {
    try {
      return String.valueOf(call.call());
    } catch (FileAlreadyExistsException | DirectoryNotEmptyException | RuntimeException e) {
      return e.getClass().getName();
    } catch (Exception e) {
      return e instanceof IOException ? "IOException" : e.toString();
    }
  }

  @Test
  void pathsFollowTheSameRules() {
    List<String> texts =
        List.of(
            "",
            "/",
            "a",
            "/a",
            "a/b",
            "/a/b/",
            "//a//b",
            ".",
            "..",
            "/..",
            "a/./b/../c",
            "../a",
            "/a/b/c",
            "b",
            "a b%");
    FileSystem simulated = SimulatedDisk.create(1).path("/").getFileSystem();
    for (String one : texts) {
      for (String other : texts) {

        assertThat(facts(simulated, one, other))
            .as("'%s' and '%s'", one, other)
            .isEqualTo(facts(FileSystems.getDefault(), one, other));
      }
      assertThat(simulated.getPath(one).toUri().getPath())
          .isEqualTo(simulated.getPath("/", one).toString());
    }
  }

  private static List<String> facts(FileSystem system, String one, String other) {
    Path p = system.getPath(one);
    Path q = system.getPath(other);
    return Stream.<Callable<?>>of(
            p::toString,
            p::getRoot,
            p::getParent,
            p::getFileName,
            p::getNameCount,
            p::normalize,
            p::isAbsolute,
            () -> p.getName(0),
            () -> p.subpath(1, 2),
            () -> p.startsWith(q),
            () -> p.endsWith(q),
            () -> p.resolve(q),
            () -> p.resolveSibling(q),
            () -> p.relativize(q),
            () -> p.equals(q),
            () -> Integer.signum(p.compareTo(q)),
            () -> system.getPath(one, other))
        .map(LikeLinuxTest::outcome)
        .toList();
  }

  @Test
  void filesAndChannelsBehaveAlike() throws IOException {
    for (int seed = 0; seed < 60; seed++) {
      SimulatedDisk disk = SimulatedDisk.create(seed);
      List<String> expected = play(Files.createDirectory(real.resolve("run" + seed)), seed);
      assertThat(play(disk.path("/"), seed))
          .as("seed %d", seed)
          .containsExactlyElementsOf(expected);
      disk.kill();
      assertThat(contents(disk.path("/"))).isEqualTo(expected.get(expected.size() - 1));
    }
  }

  private static List<String> play(Path root, long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    List<String> results = new ArrayList<>();
    for (int step = 0; step < 100; step++) {
      int kind = random.nextInt(14);
      String one = NAMES.get(random.nextInt(NAMES.size()));
      String other = NAMES.get(random.nextInt(NAMES.size()));
      SplittableRandom own = random.split();
      results.add(
          kind
              + " "
              + one
              + " "
              + other
              + ": "
              + outcome(() -> call(kind, root.resolve(one), root.resolve(other), own)));
    }
    results.add(contents(root));
    return results;
  }

  private static Object call(int kind, Path one, Path other, SplittableRandom random)
      throws IOException {
    return switch (kind) {
      case 0 -> Files.createDirectory(one).getFileName();
      case 1 -> Files.createFile(one).getFileName();
      case 2 -> Files.write(one, Logs.payload(1, random.nextInt(2000)).array()).getFileName();
      case 3 -> Files.exists(one) && Files.deleteIfExists(one);
      case 4 -> Files.move(one, other).getFileName();
      case 5 -> Files.move(one, other, StandardCopyOption.REPLACE_EXISTING).getFileName();
      case 6 ->
          outcome(() -> Files.move(one, other, StandardCopyOption.ATOMIC_MOVE).getFileName())
              .contains("Exception");
      case 7 -> Files.copy(one, other).getFileName();
      case 8 -> Files.copy(one, other, StandardCopyOption.REPLACE_EXISTING).getFileName();
      case 9 -> Files.readAttributes(one, "isDirectory,isRegularFile").get("isDirectory");
      default -> Files.isDirectory(one) ? "a directory" : useChannel(one, random);
    };
  }

  private static List<String> useChannel(Path file, SplittableRandom random) throws IOException {
    Set<OpenOption> options = new HashSet<>();
    for (StandardOpenOption option : StandardOpenOption.values()) {
      boolean isCommon = Set.of("READ", "WRITE", "CREATE").contains(option.name());
      if (random.nextInt(10) < (isCommon ? 8 : 1)) {
        options.add(option);
      }
    }
    List<String> results =
        new ArrayList<>(
            List.of(options.stream().map(Object::toString).sorted().toList().toString()));
    try (FileChannel channel = FileChannel.open(file, options)) {
      for (int step = 0; step < 12; step++) {
        int kind = random.nextInt(options.contains(StandardOpenOption.APPEND) ? 6 : 11);
        ByteBuffer[] buffers = {
          Logs.payload(step, random.nextInt(1, 700)), Logs.payload(-step, 30)
        };
        int offset = random.nextInt(3000);
        results.add(
            kind
                + ": "
                + outcome(() -> call(kind, channel, buffers, offset))
                + " "
                + channel.position()
                + " "
                + Arrays.hashCode(buffers));
      }
    }
    return results;
  }

  private static Object call(int kind, FileChannel channel, ByteBuffer[] buffers, int offset)
      throws IOException {
    return switch (kind) {
      case 0 -> channel.write(buffers[0]);
      case 1 -> channel.write(buffers);
      case 2 -> channel.read(buffers[0], offset);
      case 3 -> channel.truncate(offset).size();
      case 4 -> channel.tryLock(offset, 1000, false).size();
      case 5 -> channel.read(buffers);
      case 6 -> channel.write(buffers[0], offset);
      case 7 -> channel.position(offset).size();
      case 8 -> channel.read(buffers[0]);
      case 9 -> channel.transferTo(offset, 500, Channels.newChannel(new ByteArrayOutputStream()));
      default ->
          channel.transferFrom(
              Channels.newChannel(new ByteArrayInputStream(buffers[0].array())),
              Math.min(offset, channel.size()),
              500);
    };
  }

  private static String contents(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths
          .sorted()
          .map(
              path ->
                  root.relativize(path)
                      + "="
                      + outcome(() -> Arrays.hashCode(Files.readAllBytes(path))))
          .toList()
          .toString();
    }
  }
}
