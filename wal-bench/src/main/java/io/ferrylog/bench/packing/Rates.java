package io.ferrylog.bench.packing;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.bench.os.Commands;
import io.ferrylog.bench.rounds.Callers;
import io.ferrylog.bench.rounds.Setting;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.function.Supplier;

/** Times so many threads, after a warm-up. */
record Rates(Setting setting, int threads) {
  private static final long WARM_UP_MILLIS = 500;
  private static final long TURN_MILLIS = 1500;

  /** A disk is slower for a while after it has taken a turn's writes. */
  private static final long REST_MILLIS = 2000;

  static Rates onAllCores(Setting setting) {
    return new Rates(setting, Runtime.getRuntime().availableProcessors());
  }

  /** Returns the calls a second, counting the time that {@code drain} takes. */
  double of(Supplier<Callers.Call> calls, Callers.Task drain)
      throws IOException, InterruptedException {
    double rate = 0;
    for (long millis : new long[] {WARM_UP_MILLIS, TURN_MILLIS}) {
      Callers callers = new Callers(threads, calls);
      Thread.sleep(setting.scaled(millis));
      rate = callers.stop(drain);
    }
    return rate;
  }

  /** Returns the rate of calls on a new log, until their records are durable. */
  double onLog(WalOptions options, Function<Wal, Callers.Call> calls)
      throws IOException, InterruptedException {
    Thread.sleep(setting.scaled(REST_MILLIS));
    Path log = setting.folder().resolve("log");
    try (Wal wal = Wal.open(log, options)) {
      return of(() -> calls.apply(wal), wal::sync);
    } finally {
      Commands.removeAndSettle(log);
    }
  }
}
