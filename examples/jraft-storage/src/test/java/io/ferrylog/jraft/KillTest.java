package io.ferrylog.jraft;

import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.storage.LogStorage;
import java.nio.file.Path;
import java.util.Random;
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
    for (int seed = 1; seed <= Integer.getInteger("raft.kills", 2); seed++) {
      int finished =
          Victim.runAndKill(Writer.class, 10, seed, layout.name(), directory.toString()).length;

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

  /** Reports each operation, until it is killed or nobody reads the reports. */
  static final class Writer {
    private Writer() {}

    public static void main(String[] args) {
      Random random = new Random(Integer.parseInt(args[0]));
      LogStorage storage = Layout.valueOf(args[1]).open(Path.of(args[2]));
      try {
        Contents log = Contents.of(storage);
        do {
          Operation operation = Operation.random(log, random);
          operation.applyTo(storage);
          log = operation.result();
        } while (Victim.report('.'));
      } finally {
        storage.shutdown();
      }
    }
  }
}
