package io.ferrylog.examples.raftkv.bench;

import io.ferrylog.examples.raftkv.cluster.Program;
import java.nio.file.Files;

/** Prints the comparison of Ferrylog with JRaft's RocksDB storage as a Markdown table. */
public final class Comparison {
  private Comparison() {}

  public static void main(String[] args) {
    Program.runAndExit(
        "raft-bench",
        directory -> {
          System.out.printf(
              "Rates a second, both storages syncing. JDK %s, %s processors, %s on %s.%n%n",
              Runtime.version().feature(),
              Runtime.getRuntime().availableProcessors(),
              Files.getFileStore(directory).type(),
              System.getProperty("os.name"));
          Table.printHeader();
          new StorageBenchmark(directory).run();
          ClusterBenchmark.run(directory);
        });
  }
}
