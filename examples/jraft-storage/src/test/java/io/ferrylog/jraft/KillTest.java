package io.ferrylog.jraft;

import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.storage.LogStorage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Kills a process that changes the log at random. {@code -Draft.kills=N} kills more of them. */
class KillTest {
  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void finishedOperationsSurviveAndTheLastIsAtomic(Layout layout) throws Exception {
    Contents log = Contents.emptyAt(1);
    for (int seed = 1; seed <= Integer.getInteger("raft.kills", 3); seed++) {
      int finished = runAndKill(layout, seed);

      Random random = new Random(seed);
      for (int i = 0; i < finished; i++) {
        log = Operation.random(log, random).result();
      }
      Operation interrupted = Operation.random(log, random);
      log = layout.recover(directory);
      assertThat(log)
          .as("seed %d, killed in operation %d, %s", seed, finished, interrupted.name())
          .isIn(interrupted.outcomes());
    }
  }

  /** Returns how many operations the writer reported as finished. */
  private int runAndKill(Layout layout, int seed) throws IOException, InterruptedException {
    Process writer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                // Standard output counts operations, so the JVM must write nothing there.
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                "-cp",
                System.getProperty("java.class.path"),
                Writer.class.getName(),
                directory.toString(),
                Integer.toString(seed),
                layout.name())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (InputStream reports = writer.getInputStream()) {
      Random timing = new Random(-seed);
      int awaited = 10 + timing.nextInt(50);
      assertThat(reports.readNBytes(awaited)).as("reports of the writer").hasSize(awaited);
      LockSupport.parkNanos(timing.nextInt(5_000_000));
      // Unlike the process's own method, its handle's leaves the pipe open.
      assertThat(writer.toHandle().destroyForcibly()).as("the writer was still running").isTrue();
      return awaited + reports.readAllBytes().length;
    } finally {
      writer.destroyForcibly().waitFor();
    }
  }

  /** Writes a byte after each operation, until it is killed or nobody reads them. */
  static final class Writer {
    private Writer() {}

    public static void main(String[] args) {
      LogStorage storage = Layout.valueOf(args[2]).open(Path.of(args[0]));
      try {
        Random random = new Random(Integer.parseInt(args[1]));
        Contents log = Contents.of(storage);
        while (!System.out.checkError()) {
          Operation operation = Operation.random(log, random);
          operation.applyTo(storage);
          System.out.write('.');
          System.out.flush();
          log = operation.result();
        }
      } finally {
        storage.shutdown();
      }
    }
  }
}
