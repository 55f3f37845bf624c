package io.ferrylog.examples.raftkv.bench;

import static io.ferrylog.examples.raftkv.store.Storage.FERRYLOG;
import static io.ferrylog.examples.raftkv.store.Storage.ROCKSDB;

import io.ferrylog.examples.raftkv.store.Storage;
import java.util.Arrays;
import java.util.Locale;

/** Measures both storages in turns, and prints a row of Markdown for each workload. */
final class Table {
  private static final int ROUNDS = 5;

  /** Runs a workload briefly on one storage, and returns its rate a second. */
  interface Trial {
    double run(Storage storage) throws Exception;
  }

  private Table() {}

  static void printHeader() {
    System.out.println("| Workload | Ferrylog | RocksDB | Ratio | Lowest and highest ratio |");
    System.out.println("|---|--:|--:|--:|--:|");
  }

  /** Prints the medians of several rounds, which follow one round that is not counted. */
  static void printRow(String workload, Trial trial) throws Exception {
    trial.run(FERRYLOG);
    trial.run(ROCKSDB);
    double[] ferrylog = new double[ROUNDS];
    double[] rocksDb = new double[ROUNDS];
    double[] ratios = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      if (round % 2 == 0) {
        rocksDb[round] = trial.run(ROCKSDB);
        ferrylog[round] = trial.run(FERRYLOG);
      } else {
        ferrylog[round] = trial.run(FERRYLOG);
        rocksDb[round] = trial.run(ROCKSDB);
      }
      ratios[round] = ferrylog[round] / rocksDb[round];
    }
    Arrays.sort(ferrylog);
    Arrays.sort(rocksDb);
    Arrays.sort(ratios);
    System.out.printf(
        Locale.ROOT,
        "| %s | %,.0f | %,.0f | %.2f | %.2f to %.2f |%n",
        workload,
        ferrylog[ROUNDS / 2],
        rocksDb[ROUNDS / 2],
        ferrylog[ROUNDS / 2] / rocksDb[ROUNDS / 2],
        ratios[0],
        ratios[ROUNDS - 1]);
  }
}
