package io.ferrylog.examples.kv.demo;

import io.ferrylog.examples.kv.KvStore;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Runs the store in another process, kills that under load, and checks every acknowledged write.
 */
public final class Demo {
  private static final Duration LOAD_TIME = Duration.ofSeconds(5);
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Path directory;

  private final PrintStream out;

  Demo(Path directory, PrintStream out) {
    this.directory = directory;

    this.out = out;
  }

  /** Takes the directory to work under. Exits with 1 on any loss, and then keeps its files. */
  public static void main(String[] args) throws IOException, InterruptedException {
    if (args.length != 1 || !Files.isDirectory(Path.of(args[0]))) {
      System.err.println("Usage: Demo <an existing directory on the disk to try>");
      System.exit(2);
    }
    Path directory = Files.createTempDirectory(Path.of(args[0]), "demo-");
    Demo demo = new Demo(directory, System.out);
    demo.loadAndKill(LOAD_TIME);
    if (!demo.recoverAndCheck()) {
      System.exit(1);
    }
    deleteTree(directory);
  }

  void loadAndKill(Duration loadTime) throws IOException, InterruptedException {
    print("Starting a key-value store with %d committing threads", Orders.CLIENTS);
    Process store = StoreProcess.start(directory);
    long startNanos;
    try {
      await(store, scoreboard -> scoreboard.commits() > 0);
      startNanos = System.nanoTime();
      await(
          store,
          scoreboard -> scoreboard.checkpoints() > 0 && since(startNanos).compareTo(loadTime) > 0);
    } finally {
      store.destroyForcibly().waitFor(); // SIGKILL
    }
    Scoreboard scoreboard = Scoreboard.read(directory);
    double commits = (double) scoreboard.commits();
    print("kill -9 %d", store.pid());
    print("  acknowledged commits  %,10.0f", commits);
    print("  commits a second      %,10.0f", commits * 1000 / since(startNanos).toMillis());
    print("  commits per force     %,10.1f", commits / scoreboard.forces());
    print("  checkpoints           %,10d", scoreboard.checkpoints());
  }

  /** Returns whether every acknowledged write is there. */
  boolean recoverAndCheck() throws IOException {
    print("Recovering from the last snapshot and the log");
    long startNanos = System.nanoTime();
    Scoreboard scoreboard = Scoreboard.read(directory);
    List<String> faults = new ArrayList<>();
    try (KvStore store = StoreProcess.openStore(directory)) {
      print("  recovery time         %,10d ms", since(startNanos).toMillis());
      for (int client = 0; client < Orders.CLIENTS; client++) {
        faults.addAll(Orders.audit(store, client, scoreboard.acknowledged(client)));
      }
    }
    if (faults.isEmpty()) {
      print("OK: all %,d acknowledged commits are there", scoreboard.commits());
    } else {
      faults.stream().limit(10).forEach(fault -> print("  %s", fault));
      print("FAILED: %,d keys are wrong. The files are in %s", faults.size(), directory);
    }
    return faults.isEmpty();
  }

  private void await(Process store, Predicate<Scoreboard> condition)
      throws IOException, InterruptedException {
    long startNanos = System.nanoTime();
    while (!condition.test(Scoreboard.read(directory))) {
      if (store.waitFor(10, TimeUnit.MILLISECONDS)) {
        throw new IOException("The store ended by itself, with status " + store.exitValue());
      }
      if (since(startNanos).compareTo(PATIENCE) > 0) {
        throw new IOException("The store is stuck after " + PATIENCE.toSeconds() + " seconds");
      }
    }
  }

  private static Duration since(long startNanos) {
    return Duration.ofNanos(System.nanoTime() - startNanos);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private void print(String format, Object... values) {
    out.println(String.format(Locale.ROOT, format, values));
  }

  private static void deleteTree(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }
}
