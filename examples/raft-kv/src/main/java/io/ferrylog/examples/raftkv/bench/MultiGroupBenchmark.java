package io.ferrylog.examples.raftkv.bench;

import com.alipay.sofa.jraft.JRaftServiceFactory;
import io.ferrylog.examples.raftkv.store.Storage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.io.file.PathUtils;

/**
 * The storages of many groups, each called from a thread of its own as JRaft calls them. Ferrylog's
 * groups share one log; JRaft gives each a RocksDB.
 */
final class MultiGroupBenchmark {
  private static final int GROUPS = 100;
  private static final long TRIAL_NANOS = 1_000_000_000;
  private static final int ENTRY_BYTES = 256;
  private static final int ENTRIES_TO_OPEN = 10_000;

  /** Beside a hundred busy threads, the compiler takes seconds. */
  private static final int WARM_UP_TRIALS = 3;

  /** All groups together keep between 200 and 400 MiB of entries. */
  private static final long RETAINED_BYTES = 2 << 20;

  private final Map<Storage, List<BenchedLog>> logs = new EnumMap<>(Storage.class);
  private final ExecutorService threads = Executors.newFixedThreadPool(GROUPS);

  private MultiGroupBenchmark() {}

  static void run(Path directory) throws Exception {
    Path home = Files.createTempDirectory(directory, "groups-");
    MultiGroupBenchmark benchmark = new MultiGroupBenchmark();
    try {
      benchmark.create(home);
      benchmark.opening();
      benchmark.appends(1);
      benchmark.appends(32);
    } finally {
      benchmark.threads.shutdownNow();
      benchmark.logs.values().forEach(groups -> groups.forEach(BenchedLog::close));
    }
    PathUtils.deleteDirectory(home);
  }

  private void create(Path home) throws Exception {
    for (Storage storage : Storage.values()) {
      Path directory = Files.createDirectory(home.resolve(storage.name()));
      JRaftServiceFactory factory = storage.multiGroupFactory(directory.resolve("wal"));
      for (int group = 0; group < GROUPS; group++) {
        groupsOf(storage)
            .add(new BenchedLog(factory, directory.resolve("group-" + group), ENTRY_BYTES));
      }
    }
  }

  private List<BenchedLog> groupsOf(Storage storage) {
    return logs.computeIfAbsent(storage, unused -> new ArrayList<>());
  }

  private void opening() throws Exception {
    for (int filled = 0; filled < ENTRIES_TO_OPEN; filled += 1000) {
      logs.values().forEach(groups -> groups.forEach(log -> log.append(1000)));
    }
    Table.printRow(
        "%d groups: groups opened after a clean shutdown, each with 10,000 entries"
            .formatted(GROUPS),
        storage -> {
          groupsOf(storage).forEach(BenchedLog::close);
          long start = System.nanoTime();
          groupsOf(storage).forEach(BenchedLog::open);
          return GROUPS * 1e9 / (System.nanoTime() - start);
        });
  }

  private void appends(int batch) throws Exception {
    for (int trial = 0; trial < WARM_UP_TRIALS; trial++) {
      for (List<BenchedLog> groups : logs.values()) {
        entriesPerSecond(groups, batch);
      }
    }
    Table.printRow(
        "%d groups: entries appended, %d of %d bytes a sync".formatted(GROUPS, batch, ENTRY_BYTES),
        storage -> entriesPerSecond(groupsOf(storage), batch));
  }

  private double entriesPerSecond(List<BenchedLog> groups, int batch) throws Exception {
    AtomicLong start = new AtomicLong();
    CyclicBarrier ready = new CyclicBarrier(GROUPS, () -> start.set(System.nanoTime()));
    List<Callable<Long>> appenders = new ArrayList<>();
    for (BenchedLog log : groups) {
      appenders.add(
          () -> {
            ready.await();
            long entries = 0;
            for (; System.nanoTime() - start.get() < TRIAL_NANOS; entries += batch) {
              log.append(batch);
              log.trimTo(RETAINED_BYTES);
            }
            return entries;
          });
    }
    long entries = 0;
    for (Future<Long> appender : threads.invokeAll(appenders)) {
      entries += appender.get();
    }
    return entries * 1e9 / (System.nanoTime() - start.get());
  }
}
