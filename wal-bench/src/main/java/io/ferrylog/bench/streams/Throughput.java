package io.ferrylog.bench.streams;

import io.ferrylog.Wal;
import io.ferrylog.bench.os.Commands;
import io.ferrylog.bench.rounds.Callers;
import io.ferrylog.bench.rounds.Figures;
import io.ferrylog.bench.rounds.Setting;
import io.ferrylog.stream.WalStream;
import io.ferrylog.stream.WalStreams;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;

/** Commits or appends to 1,000 random streams, and to a plain log. Each turn has a new log. */
final class Throughput {
  private static final int STREAMS = 1000;
  private static final long WARM_UP_MILLIS = 500;
  private static final long TURN_MILLIS = 2000;

  private final Setting setting;
  private final int threads;
  private final boolean commits;

  private Throughput(Setting setting, int threads, boolean commits) {
    this.setting = setting;
    this.threads = threads;
    this.commits = commits;
  }

  static Figures commits(Setting setting, int threads) throws IOException, InterruptedException {
    return setting.play(new Throughput(setting, threads, true)::round);
  }

  static Figures appends(Setting setting, int threads) throws IOException, InterruptedException {
    return setting.play(new Throughput(setting, threads, false)::round);
  }

  private void round(int number, Figures figures) throws IOException, InterruptedException {
    double first = number % 2 == 0 ? plain(figures) : streams(figures);
    double second = number % 2 == 0 ? streams(figures) : plain(figures);
    figures.add("streams / plain", number % 2 == 0 ? second / first : first / second);
  }

  private double plain(Figures figures) throws IOException, InterruptedException {
    Path log = setting.folder().resolve("plain");
    try (Wal wal = Wal.open(log)) {
      return turn("plain", commits ? wal::commit : wal::append, wal::sync, figures);
    } finally {
      Commands.removeAndSettle(log);
    }
  }

  private double streams(Figures figures) throws IOException, InterruptedException {
    Path log = setting.folder().resolve("streams");
    try (WalStreams streams = WalStreams.open(log)) {
      WalStream[] all = Shards.of(streams, STREAMS);
      Callers.Call call =
          commits
              ? payload -> Shards.any(all).commit(payload)
              : payload -> Shards.any(all).append(payload);
      return turn("streams", call, streams::sync, figures);
    } finally {
      Commands.removeAndSettle(log);
    }
  }

  private double turn(String name, Callers.Call call, Callers.Task sync, Figures figures)
      throws IOException, InterruptedException {
    Callers warming = new Callers(threads, () -> call);
    Thread.sleep(setting.scaled(WARM_UP_MILLIS));
    warming.stop(sync);
    ThreadMXBean jvm = ManagementFactory.getThreadMXBean();
    Callers callers = new Callers(threads, () -> call);
    long samples = setting.scaled(TURN_MILLIS / 10);
    long daemons = 0;
    for (long i = 0; i < samples; i++) {
      Thread.sleep(10);
      daemons += jvm.getDaemonThreadCount();
    }
    double rate = callers.stop(sync);
    figures.add(name + ", calls a second", rate);
    figures.add(name + ", mean daemon threads in the JVM", (double) daemons / (double) samples);
    return rate;
  }
}
