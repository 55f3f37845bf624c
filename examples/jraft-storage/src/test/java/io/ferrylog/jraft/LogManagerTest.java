package io.ferrylog.jraft;

import static io.ferrylog.jraft.Entries.range;
import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.conf.ConfigurationManager;
import com.alipay.sofa.jraft.core.FSMCallerImpl;
import com.alipay.sofa.jraft.core.NodeMetrics;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.entity.RaftOutter.SnapshotMeta;
import com.alipay.sofa.jraft.option.LogManagerOptions;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.storage.LogManager;
import com.alipay.sofa.jraft.storage.LogStorage;
import com.alipay.sofa.jraft.storage.impl.LogManagerImpl;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The storage under its one caller, JRaft's log manager, in the role of a follower. */
@Timeout(120)
@ParameterizedClass
@EnumSource(Layout.class)
class LogManagerTest {
  @Parameter Layout layout;
  @TempDir Path directory;
  private LogStorage storage;
  private LogManager manager;

  @BeforeEach
  void start() {
    storage = layout.create(directory, Storages.small());
    LogManagerOptions options = new LogManagerOptions();
    options.setGroupId("follower");
    options.setLogStorage(storage);
    options.setConfigurationManager(new ConfigurationManager());
    options.setFsmCaller(new FSMCallerImpl());
    options.setNodeMetrics(new NodeMetrics(false));
    options.setRaftOptions(new RaftOptions());
    manager = new LogManagerImpl();
    assertThat(manager.init(options)).isTrue();
  }

  @AfterEach
  void stop() throws InterruptedException {
    manager.shutdown();
    manager.join();
    storage.shutdown();
  }

  private void restart() throws InterruptedException {
    stop();
    start();
  }

  private void append(List<LogEntry> entries) throws Exception {
    CompletableFuture<Status> stable = new CompletableFuture<>();
    manager.appendEntries(
        new ArrayList<>(entries),
        new LogManager.StableClosure() {
          @Override
          public void run(Status status) {
            stable.complete(status);
          }
        });
    assertThat(stable.get()).isEqualTo(Status.OK());
  }

  @Test
  void aNewLeaderCutsABatchAndTheConfigurationInIt() throws Exception {
    Random random = new Random(1);
    LogEntry kept = Entries.configuration(1, 1, random);
    append(List.of(kept, Entries.data(2, 1, 10), Entries.configuration(3, 1, random)));

    append(range(3, 5, 2));
    restart();

    assertThat(manager.getLastLogId(true)).isEqualTo(new LogId(5, 2));
    assertThat(manager.getEntry(2)).isEqualTo(Entries.data(2, 1, 10));
    assertThat(manager.getConfiguration(5).getId()).isEqualTo(kept.getId());
    assertThat(manager.getConfiguration(5).getConf().listPeers()).isEqualTo(kept.getPeers());
  }

  /** A snapshot of another term resets the log at 6; one past its end truncates it at 50. */
  @ParameterizedTest
  @ValueSource(longs = {6, 50})
  void aRestartJustAfterASnapshotGoesOnFromIt(long index) throws Exception {
    SnapshotMeta snapshot =
        SnapshotMeta.newBuilder().setLastIncludedIndex(index).setLastIncludedTerm(2).build();
    append(range(1, 10, 1));

    manager.setSnapshot(snapshot);
    restart();
    assertThat(Contents.of(storage)).isEqualTo(Contents.emptyAt(index + 1));
    manager.setSnapshot(snapshot);

    assertThat(manager.checkConsistency()).isEqualTo(Status.OK());
    assertThat(manager.getLastLogId(true)).isEqualTo(new LogId(index, 2));
    append(range(index + 1, index + 3, 2));
    assertThat(Contents.of(storage).entries()).isEqualTo(range(index + 1, index + 3, 2));
  }
}
