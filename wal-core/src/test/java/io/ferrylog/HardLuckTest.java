package io.ferrylog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ferrylog.error.WalFailedException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Callers and the log's own threads that the JVM lets down: out of stack, threads or carriers. */
class HardLuckTest extends OnSimulatedDisk {
  @TempDir Path directory;

  /** Appends at each depth, from the very end of the stack, until there is enough of it. */
  static final class Overflower {
    private static final byte[] RECORD = new byte[16];

    public static void main(String[] args) throws Exception {
      try (Wal wal = Wal.open(Path.of(args[0]), Logs.small().build())) {
        wal.commit(RECORD);
        appendOnTheWayUp(wal);
        wal.commit(RECORD);
      } catch (WalFailedException e) {
        if (!(e.getCause() instanceof StackOverflowError)) {
          throw e;
        }
      }
    }

    @SuppressWarnings("InfiniteRecursion") // The overflow is the point.
    private static void appendOnTheWayUp(Wal wal) throws IOException {
      try {
        appendOnTheWayUp(wal);
      } catch (StackOverflowError e) {
        wal.append(RECORD);
      }
    }
  }

  @Test
  void stackOverflowInsideAnAppendHangsNeitherCommitNorClose() throws Exception {
    new ChildJvm().run(Overflower.class, directory);

    try (Wal wal = Wal.open(directory)) {
      assertThat(Logs.readAll(wal)).isNotEmpty();
    }
  }

  /** The first committer of a group is a virtual thread, and the second pins the only carrier. */
  static final class PinnedCarrier {
    private static Wal wal;

    /** A thread is pinned while it initializes a class. */
    private static final class Pinning {
      static final long LSN = commit();
    }

    private static long commit() {
      try {
        return wal.commit(new byte[16]);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    public static void main(String[] args) throws Exception {
      wal = Wal.open(Path.of(args[0]), Logs.small().build());
      StalledEncoder stalled = new StalledEncoder(wal);
      Thread first = startVirtualAndAwaitSleep(PinnedCarrier::commit);
      Thread second =
          startVirtualAndAwaitSleep(() -> System.out.println(wal.isDurable(Pinning.LSN)));
      stalled.finish();
      second.join();
      first.join();
      wal.close();
    }

    private static Thread startVirtualAndAwaitSleep(Runnable body) throws Exception {
      long nextLsn = wal.nextLsn();
      Thread thread =
          (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
      Eventually.holds(
          "it waits for its commit",
          () -> wal.nextLsn() > nextLsn && thread.getState() == Thread.State.WAITING);
      return thread;
    }
  }

  @Test
  void followerThatPinsTheOnlyCarrierIsWoken() throws Exception {
    assumeTrue(Runtime.version().feature() >= 21, "virtual threads need JDK 21");
    ChildJvm oneCarrier =
        new ChildJvm(
            "-Djdk.virtualThreadScheduler.parallelism=1",
            "-Djdk.virtualThreadScheduler.maxPoolSize=1");

    assertThat(oneCarrier.run(PinnedCarrier.class, directory)).isEqualTo("true");
  }
}
