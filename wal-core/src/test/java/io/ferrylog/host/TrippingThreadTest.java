package io.ferrylog.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.host.TrippingThread.Trip;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.runtime.Clock;
import io.ferrylog.internal.simulation.MemoryDisk;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class TrippingThreadTest {
  @Test
  void callOfTheDiskIsWholeThoughItUsesTheLogsClasses() throws Exception {
    assertThat(TrippingLoader.call(Rename.class)).as("the rename is durable").isTrue();
  }

  /** Renames a file on a thread that is to fail every call inside the log. */
  public static final class Rename implements Callable<Boolean> {
    @Override
    public Boolean call() throws Exception {
      Path root = Path.of("/");
      Path from = root.resolve("from");
      Path to = root.resolve("to");
      MemoryDisk disk = new MemoryDisk();
      disk.open(from, Disk.Access.CREATE).close();
      FutureTask<Void> renaming =
          new FutureTask<>(
              () -> {
                disk.rename(from, to);
                assertThatThrownBy(Clock.SYSTEM::nanoTime).isInstanceOf(Injected.NoStack.class);
                return null;
              });
      new TrippingThread(renaming, new Trip(0, Integer.MAX_VALUE, true, error -> {})).start();
      renaming.get();
      disk.syncDirectory(root);
      return disk.powerCutLosingAll().list(root).equals(List.of("to"));
    }
  }
}
