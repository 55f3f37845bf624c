package io.ferrylog.examples.kv.demo;

import io.ferrylog.WalOptions;
import io.ferrylog.examples.kv.KvStore;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** The process that gets killed: clients commit, and the store checkpoints, with no end. */
final class StoreProcess {
  private static final long CHECKPOINT_INTERVAL_MILLIS = 1500;

  private final KvStore store;
  private final Scoreboard scoreboard;

  private StoreProcess(Path directory) throws IOException {
    this.store = openStore(directory);
    this.scoreboard = Scoreboard.map(directory);
  }

  static KvStore openStore(Path directory) throws IOException {
    return KvStore.open(directory.resolve("store"), WalOptions.defaults());
  }

  static Process start(Path directory) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-classpath",
            System.getProperty("java.class.path"),
            StoreProcess.class.getName(),
            directory.toString())
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  public static void main(String[] args) throws IOException {
    StoreProcess process = new StoreProcess(Path.of(args[0]));
    for (int i = 0; i < Orders.CLIENTS; i++) {
      int client = i;
      repeat(order -> process.placeOrder(client, order));
    }
    repeat(process::checkpoint);
    repeat(round -> process.reportForces());

    // The input ends if the parent dies, and this process must not outlive it.
    System.in.transferTo(OutputStream.nullOutputStream());
  }

  private void placeOrder(int client, long order) throws IOException {
    Orders.place(store, client, order);
    scoreboard.setAcknowledged(client, order);
  }

  private void checkpoint(long round) throws IOException, InterruptedException {
    Thread.sleep(CHECKPOINT_INTERVAL_MILLIS);
    store.checkpoint();
    scoreboard.setCheckpoints(round);
  }

  private void reportForces() throws InterruptedException {
    Thread.sleep(10);
    scoreboard.setForces(store.stats().forces());
  }

  private interface Step {
    void run(long round) throws IOException, InterruptedException;
  }

  /** Runs rounds 1, 2, 3 and so on in a new thread. A failure ends the process. */
  private static void repeat(Step step) {
    Thread thread = new Thread(() -> runRounds(step));
    thread.setDaemon(true);
    thread.start();
  }

  private static void runRounds(Step step) {
    try {
      for (long round = 1; ; round++) {
        step.run(round);
      }
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }
}
