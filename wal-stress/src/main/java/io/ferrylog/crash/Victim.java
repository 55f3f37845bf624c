package io.ferrylog.crash;

import io.ferrylog.crash.Event.Kind;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A workload in a process of its own, and all that it has reported. */
final class Victim implements AutoCloseable {
  private static final long PATIENCE_SECONDS = 180;

  private final Process process;
  private final Map<Kind, CompletableFuture<Boolean>> seen = new EnumMap<>(Kind.class);
  private final CompletableFuture<List<Event>> events;
  private boolean diedByItself;

  Victim(Class<?> workload, Path log, Io io, int run, long seed) throws IOException {
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:+DisplayVMOutputToStderr",
                "-cp",
                System.getProperty("java.class.path"),
                workload.getName(),
                log.toString(),
                io.name(),
                Integer.toString(run),
                Long.toString(seed))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    for (Kind kind : Kind.values()) {
      seen.put(kind, new CompletableFuture<>());
    }
    events = CompletableFuture.supplyAsync(this::listen, task -> new Thread(task).start());
  }

  private List<Event> listen() {
    List<Event> heard = new ArrayList<>();
    try (DataInputStream in = new DataInputStream(process.getInputStream())) {
      while (true) {
        Event event = Event.read(in);
        heard.add(event);
        firstOf(event.kind()).complete(true);
      }
    } catch (EOFException e) {
      return heard; // The kill may have cut the last event short.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      seen.values().forEach(first -> first.complete(false));
    }
  }

  private CompletableFuture<Boolean> firstOf(Kind kind) {
    return Objects.requireNonNull(seen.get(kind));
  }

  /** Waits until the workload has got this far. */
  void await(Kind kind) {
    boolean came =
        firstOf(kind).completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS).join();
    BrokenPromise.unless(came, "The workload hung or died before it reported %s", kind);
  }

  /** Sends SIGKILL, and does not wait: a thread that is stuck in a frozen disk dies later. */
  void kill() {
    diedByItself = !process.isAlive();
    process.toHandle().destroyForcibly(); // Process.destroyForcibly would close the pipe unread.
  }

  /** Waits for the killed process to be gone, and returns all that it reported. */
  List<Event> lastWords() throws InterruptedException {
    int status = process.waitFor();
    BrokenPromise.unless(!diedByItself, "The workload died by itself, with status %d", status);
    return events.join();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
