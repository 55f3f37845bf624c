package io.ferrylog.jraft;

import static io.ferrylog.jraft.Entries.range;
import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.storage.LogStorage;
import io.ferrylog.testkit.SimulatedDisk;
import java.nio.file.Path;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Cuts the power of a simulated disk. {@code -Draft.cuts=N} cuts it more often. */
class PowerCutTest {
  @ParameterizedTest
  @EnumSource
  void finishedOperationsSurviveAndTheLastIsAtomic(Layout layout) {
    SimulatedDisk disk = SimulatedDisk.create(1);
    Path directory = disk.path("/node");
    Random random = new Random(1);
    Contents log = Contents.emptyAt(1);
    for (int cut = 1; cut <= Integer.getInteger("raft.cuts", 60); cut++) {
      LogStorage storage = layout.open(directory);
      disk.powerCutAt(1 + random.nextInt(80));
      Operation operation = Operation.random(log, random);
      while (operation.action().test(storage)) {
        operation = Operation.random(operation.result(), random);
      }
      storage.shutdown();
      disk.powerCut();

      log = layout.recover(directory);
      assertThat(log).as("cut %d, in %s", cut, operation.name()).isIn(operation.outcomes());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aReplacementNeverLosesTheEntriesAfterIt(Layout layout) {
    Contents before = new Contents(1, range(1, 1000, 1));
    Contents after = before.with(range(5, 6, 2));
    Predicate<LogStorage> replace = storage -> storage.appendEntries(range(5, 6, 2)) == 2;
    boolean finished = false;
    for (int nth = 1; !finished; nth++) {
      SimulatedDisk disk = SimulatedDisk.create(nth);
      Path directory = disk.path("/node");
      LogStorage storage = layout.open(directory);
      assertThat(storage.appendEntries(before.entries())).isEqualTo(1000);
      disk.powerCutAt(nth);
      finished = replace.test(storage);
      disk.powerCut();
      storage.shutdown();

      assertThat(layout.recover(directory)).isIn(after, finished ? after : before);
    }
  }
}
