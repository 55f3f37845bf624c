package io.ferrylog.examples.raftkv.bench;

import io.ferrylog.examples.raftkv.cluster.Cluster;
import io.ferrylog.examples.raftkv.cluster.Load;
import io.ferrylog.examples.raftkv.store.Storage;
import java.nio.file.Path;

/** A cluster on each storage. Both stay up, and one idles while the other is measured. */
final class ClusterBenchmark {
  private static final long WARM_UP_MILLIS = 12_000;
  private static final long TRIAL_MILLIS = 1200;
  private static final int MANY_CLIENTS = 64;
  private static final int KEYS = 10_000;

  private ClusterBenchmark() {}

  static void run(Path directory) throws Exception {
    try (Cluster ferrylog = new Cluster(Storage.FERRYLOG, directory.resolve("ferrylog"));
        Cluster rocksDb = new Cluster(Storage.ROCKSDB, directory.resolve("rocksdb"))) {
      for (Cluster cluster : new Cluster[] {ferrylog, rocksDb}) {
        cluster.start();
        writesPerSecond(cluster, MANY_CLIENTS, WARM_UP_MILLIS);
      }
      for (int clients : new int[] {MANY_CLIENTS, 1}) {
        Table.printRow(
            "Cluster: writes of %s bytes acknowledged, %s at a time"
                .formatted(Load.VALUE_BYTES, clients),
            storage ->
                writesPerSecond(
                    storage == Storage.FERRYLOG ? ferrylog : rocksDb, clients, TRIAL_MILLIS));
      }
    }
  }

  private static double writesPerSecond(Cluster cluster, int clients, long millis)
      throws InterruptedException {
    Load load = cluster.startLoad(clients, KEYS);
    // The clients first have to find the leader.
    load.awaitWrites(10 * clients);
    long before = load.acknowledged();
    long start = System.nanoTime();
    Thread.sleep(millis);
    double rate = (load.acknowledged() - before) * 1e9 / (System.nanoTime() - start);
    load.stop();
    return rate;
  }
}
