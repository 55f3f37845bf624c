package io.ferrylog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ferrylog.error.WalLockedException;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One writer at a time, on the real file system, where closing any descriptor drops a lock. */
@Timeout(300)
class LockTest {
  @TempDir Path scratch;

  /** Prints whether it can open the log. */
  static final class OtherProcess {
    public static void main(String[] args) throws IOException {
      try {
        Wal.open(Path.of(args[0])).close();
        System.out.println("opened");
      } catch (WalLockedException e) {
        System.out.println("locked");
      }
    }
  }

  @Test
  void refusedOpeningsInThisJvmLeaveTheLogLockedAgainstOtherProcesses() throws Exception {
    Path directory = scratch.resolve("log");
    Wal earlier = Wal.open(directory);
    earlier.close();

    try (Wal wal = Wal.open(directory);
        URLClassLoader loader =
            new URLClassLoader(classPath(), ClassLoader.getPlatformClassLoader())) {
      Path link = Files.createSymbolicLink(scratch.resolve("link"), directory);
      for (Path path : List.of(directory, link, directory.resolve("../log"))) {
        assertThatThrownBy(() -> Wal.open(path))
            .isInstanceOf(WalLockedException.class)
            .hasMessageContaining(path.toString());
      }
      Class<?> otherWal = loader.loadClass(Wal.class.getName());
      assertThat(otherWal).isNotSameAs(Wal.class);
      Throwable refusal =
          catchThrowable(() -> otherWal.getMethod("open", Path.class).invoke(null, directory));
      assertThat(refusal)
          .cause()
          .isInstanceOf(loader.loadClass(WalLockedException.class.getName()));
      assertThrows(WalLockedException.class, () -> Wal.salvage(directory));
      earlier.close();
      Wal.openReadOnly(directory).close();
      wal.backup(scratch.resolve("backup"));

      assertThat(new ChildJvm().run(OtherProcess.class, directory)).isEqualTo("locked");
    }
    assertThat(new ChildJvm().run(OtherProcess.class, directory)).isEqualTo("opened");
  }

  @Test
  void exactlyOneOfManyRacingOpeningsOfANewLogWins() throws Exception {
    Path directory = scratch.resolve("a/b/log");
    Callable<Optional<Wal>> open =
        () -> {
          try {
            return Optional.of(Wal.open(directory, Logs.small().build()));
          } catch (WalLockedException e) {
            return Optional.empty();
          }
        };

    List<Wal> winners = new ArrayList<>();
    for (Actor<Optional<Wal>> actor : Actor.several(16, open)) {
      actor.result().ifPresent(winners::add);
    }

    assertThat(winners).hasSize(1);
    winners.get(0).close();
  }

  private static URL[] classPath() throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    return urls.toArray(URL[]::new);
  }
}
