package io.ferrylog.bench.turns.loop;

import static java.util.Objects.requireNonNull;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.bench.log.Settings;
import io.ferrylog.bench.turns.Load;
import io.ferrylog.bench.turns.Load.Kind;
import io.ferrylog.bench.turns.Plan;
import io.ferrylog.bench.turns.Player;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Puts a case's load on the build of Ferrylog that its class loader holds. */
public final class WalPlayer implements Player {
  private static final int HEADER_BYTES = 8;
  private static final int BATCH_BYTES = 32 << 10;

  /** A log's first segments are small. After this many steps of {@link Space} they are not. */
  private static final int STEPS_UNTIL_GROWN = 2;

  /** After this many, a recycling log writes into files that it has used. */
  private static final int STEPS_UNTIL_REUSE = 6;

  private record Running(Wal wal, Space space, Workers workers) {}

  private final WalOptions options;
  private final Load load;
  private final Plan plan;
  private final byte[] record;
  private final int frameBytes;
  private final boolean recycling;
  private @Nullable Running running;

  public WalPlayer(String settings, Load load, Plan plan) {
    this.load = load;
    this.plan = plan;
    options = WalOptions.builder().properties(new Settings(settings).asProperties()).build();
    record = new byte[plan.recordBytes()];
    new Random(record.length).nextBytes(record);
    frameBytes = HEADER_BYTES + record.length;
    recycling = load.kind() != Kind.GROWING && load.kind() != Kind.REPLAY;
  }

  @Override
  public boolean needsLog() {
    return running == null || (load.kind() == Kind.GROWING && running.space().isHalfFull());
  }

  @Override
  public void openLog(Path directory) throws IOException {
    Wal wal = Wal.open(directory, options);
    try {
      Space space = new Space(wal, plan.logBytes(), recycling);
      Operation operation = operation(wal, age(wal, space));
      int batch = load.kind() == Kind.COMMIT ? 1 : Math.max(1, BATCH_BYTES / frameBytes);
      int growthBytes = load.kind() == Kind.REPLAY ? 0 : frameBytes;
      Workers workers = new Workers(load.threads(), operation, batch, growthBytes, space);
      running = new Running(wal, space, workers);
    } catch (IOException | RuntimeException e) {
      try (wal) {
        throw e;
      }
    }
  }

  /** Fills a new log until it behaves like an old one, and returns how many records that took. */
  private long age(Wal wal, Space space) throws IOException {
    int steps = recycling ? STEPS_UNTIL_REUSE : STEPS_UNTIL_GROWN;
    long recordsPerStep = space.stepBytes() / frameBytes + 1;
    for (int step = 0; step < steps; step++) {
      for (long i = 0; i < recordsPerStep; i++) {
        wal.append(record);
      }
      wal.sync();
      space.grew(recordsPerStep * frameBytes);
      space.discardIfDue();
    }
    return steps * recordsPerStep;
  }

  private Operation operation(Wal wal, long records) throws IOException {
    byte[] payload = record;
    return switch (load.kind()) {
      case APPEND, GROWING ->
          count -> {
            for (int i = 0; i < count; i++) {
              wal.append(payload);
            }
          };
      case COMMIT ->
          count -> {
            for (int i = 0; i < count; i++) {
              wal.commit(payload);
            }
          };
      case PIPELINED -> new Pipelining(wal, payload, plan.inFlight());
      case REPLAY -> new Replaying(wal, records * payload.length);
    };
  }

  @Override
  public Work play() throws IOException, InterruptedException, ExecutionException {
    Running log = requireNonNull(running, "no log is open");
    Work work = log.workers().workFor(plan.sliceNanos());
    log.wal().sync();
    log.space().discardIfDue();
    return work;
  }

  @Override
  public void closeLog() throws IOException, InterruptedException {
    Running log = running;
    running = null;
    if (log != null) {
      try (Wal wal = log.wal()) {
        log.workers().stop();
        log.space().stop();
      }
    }
  }
}
