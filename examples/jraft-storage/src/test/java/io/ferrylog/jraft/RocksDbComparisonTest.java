package io.ferrylog.jraft;

import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.conf.ConfigurationManager;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import com.alipay.sofa.jraft.storage.impl.RocksDBLogStorage;
import com.alipay.sofa.jraft.util.ThreadPoolsFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives both storages the same random operations. {@code -Draft.seeds=N} runs more of them. */
class RocksDbComparisonTest {
  private static final int STEPS = 120;

  @TempDir Path directory;

  /** RocksDB's storage truncates a prefix on this pool, and until then still shows the entries. */
  @BeforeAll
  static void runBackgroundWorkAtOnce() {
    ThreadPoolsFactory.registerThreadPool(
        Storages.GROUP,
        new ThreadPoolExecutor(0, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>()) {
          @Override
          public void execute(Runnable task) {
            task.run();
          }
        });
  }

  static LongStream seeds() {
    return LongStream.rangeClosed(1, Long.getLong("raft.seeds", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void bothStoragesAnswerAlike(long seed) {
    Random random = new Random(seed);
    LogStorage ferrylog = Storages.create(directory.resolve("ferrylog"), Storages.small());
    LogStorage rocksDb = new RocksDbWithEmptyReset(directory.resolve("rocksdb"));
    Storages.open(ferrylog);
    Storages.open(rocksDb);
    try {
      Contents expected = Contents.emptyAt(1);
      for (int step = 0; step < STEPS; step++) {
        Operation operation = Operation.random(expected, random);
        operation.applyTo(ferrylog);
        operation.applyTo(rocksDb);
        expected = operation.result();
        String where = "step " + step + ", " + operation.name();
        assertAlike(ferrylog, rocksDb, expected, where);
        if (random.nextInt(8) == 0) {
          assertThat(configurations(Storages.reopen(ferrylog), expected))
              .as(where)
              .isEqualTo(configurations(Storages.reopen(rocksDb), expected));
          assertAlike(ferrylog, rocksDb, expected, where + ", reopened");
        }
      }
    } finally {
      ferrylog.shutdown();
      rocksDb.shutdown();
    }
  }

  @SuppressWarnings("deprecation") // getTerm is still part of the interface.
  private static void assertAlike(
      LogStorage ferrylog, LogStorage rocksDb, Contents expected, String where) {
    assertThat(Contents.of(ferrylog)).as(where).isEqualTo(Contents.of(rocksDb)).isEqualTo(expected);
    assertThat(ferrylog.getLastLogIndex()).as(where).isEqualTo(rocksDb.getLastLogIndex());
    assertThat(ferrylog.getEntry(expected.firstIndex() - 1)).as(where).isNull();
    assertThat(ferrylog.getEntry(expected.nextIndex())).as(where).isNull();
    for (long index = expected.nextIndex(); index >= expected.firstIndex() - 1; index--) {
      assertThat(ferrylog.getTerm(index)).as(where).isEqualTo(rocksDb.getTerm(index));
    }
  }

  /** The configuration in force at each index. */
  private static List<String> configurations(ConfigurationManager loaded, Contents log) {
    return LongStream.rangeClosed(log.firstIndex() - 1, log.nextIndex())
        .mapToObj(index -> loaded.get(index).toString())
        .toList();
  }

  /** Without the entry that RocksDB's reset leaves behind, which is a difference that is meant. */
  private static final class RocksDbWithEmptyReset extends RocksDBLogStorage {
    RocksDbWithEmptyReset(Path directory) {
      super(directory.toString(), new RaftOptions());
    }

    @Override
    public boolean reset(long nextLogIndex) {
      return super.reset(nextLogIndex)
          && getFirstLogIndex() == nextLogIndex
          && truncateSuffix(nextLogIndex - 1);
    }

    /** RocksDB fails on the reversed range of an empty log, which JRaft never truncates. */
    @Override
    public boolean truncateSuffix(long lastIndexKept) {
      return getLastLogIndex() == 0 || super.truncateSuffix(lastIndexKept);
    }
  }
}
