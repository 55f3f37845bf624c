package io.ferrylog.bench.turns.loop;

import io.ferrylog.Wal;
import io.ferrylog.WalReader;
import io.ferrylog.bench.turns.Player.Work;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** One thread writes and another follows it. A slice ends when the reader has caught up. */
final class Tailing implements Driver {
  /** Hears from the reader's thread. */
  interface Listener {
    Listener NONE = new Listener() {};

    default void sawRecord() {}

    default void failed(Exception cause) {}
  }

  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  private final Wal wal;
  private final WalReader reader;
  private final Workers writer;
  private final Operation write;
  private final Listener listener;
  private final ExecutorService follower = Executors.newSingleThreadExecutor();
  private volatile long recordsInSlice;

  /** {@code writer} repeats {@code write}. All that is in the log so far must be durable. */
  Tailing(Wal wal, Workers writer, Operation write, Listener listener) throws IOException {
    this.wal = wal;
    this.writer = writer;
    this.write = write;
    this.listener = listener;
    reader = wal.reader(wal.durableLsn());
  }

  @Override
  public Work workFor(long nanos) throws IOException, InterruptedException, ExecutionException {
    recordsInSlice = Long.MAX_VALUE;
    Future<Long> read = follower.submit(this::follow);
    Work written = writer.workFor(nanos);
    // One more record follows the count. Were the count last, a reader that had caught up would
    // sleep out its timeout before it saw it.
    recordsInSlice = written.operations() + 1;
    write.repeat(1);
    wal.sync();
    return new Work(read.get(), written.cutShort());
  }

  private long follow() throws IOException, InterruptedException {
    long records = 0;
    try {
      while (records < recordsInSlice) {
        if (reader.next(TIMEOUT)) {
          records++;
          listener.sawRecord();
        }
      }
      return records;
    } catch (IOException | InterruptedException | RuntimeException e) {
      listener.failed(e);
      throw e;
    }
  }

  @Override
  public void stop() {
    writer.stop();
    follower.shutdownNow();
  }
}
