package io.ferrylog.bench.streams;

import io.ferrylog.bench.os.Commands;
import io.ferrylog.bench.rounds.Callers;
import io.ferrylog.bench.rounds.Figures;
import io.ferrylog.bench.rounds.Setting;
import io.ferrylog.bench.turns.Latencies;
import io.ferrylog.stream.WalStream;
import io.ferrylog.stream.WalStreams;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Eight threads commit to a log of 200 MB, before and after two thirds of its entries have died.
 * The second period lasts from the first move until the other third has moved.
 */
final class ReclaimLatency {
  private static final long BYTES = 200_000_000;
  private static final int OLD_STREAMS = 99;
  private static final int THREADS = 8;
  private static final long CALM_MILLIS = 2000;
  private static final long STILL_MILLIS = 100;

  private ReclaimLatency() {}

  static Figures measure(Setting setting) throws IOException, InterruptedException {
    return setting.play((number, figures) -> round(setting, figures));
  }

  private static void round(Setting setting, Figures figures)
      throws IOException, InterruptedException {
    Path log = setting.folder().resolve("log");
    try (WalStreams streams = WalStreams.open(log)) {
      WalStream[] all = Shards.of(streams, 1000);
      WalStream[] old = Arrays.copyOf(all, OLD_STREAMS);
      WalStream[] busy = Arrays.copyOfRange(all, OLD_STREAMS, all.length);
      ByteBuffer entry = ByteBuffer.allocate(Setting.ENTRY_BYTES);
      for (long i = 0; i < BYTES / Setting.ENTRY_BYTES; i++) {
        Shards.any(old).append(entry);
      }
      Callers.Call commit = payload -> Shards.any(busy).commit(payload);
      Callers.Task wait = () -> Thread.sleep(setting.scaled(CALM_MILLIS));
      Callers.time(THREADS, commit, wait);
      Latencies calm = Callers.time(THREADS, commit, wait);
      for (int i = 0; i < OLD_STREAMS * 2 / 3; i++) {
        streams.delete(old[i].name());
      }
      Callers.time(THREADS, commit, () -> awaitFirstMove(streams));
      Latencies reclaiming = Callers.time(THREADS, commit, () -> awaitLastMove(streams));
      figures.add("p99 before, µs", calm.percentileNanos(99) / 1000);
      figures.add("p99 while reclaiming, µs", reclaiming.percentileNanos(99) / 1000);
      figures.add("p99 while / before", reclaiming.percentileNanos(99) / calm.percentileNanos(99));
      figures.add("commits a second while / before", reclaiming.rate() / calm.rate());
      figures.add("MiB moved", (double) streams.stats().movedBytes() / (1 << 20));
      figures.add("seconds of moving", reclaiming.count() / reclaiming.rate());
    }
    Commands.removeAndSettle(log);
  }

  private static void awaitFirstMove(WalStreams streams) throws InterruptedException {
    for (int waited = 0; streams.stats().movedBytes() == 0; waited++) {
      if (waited == 1000) {
        throw new IllegalStateException("Nothing was moved");
      }
      Thread.sleep(10);
    }
  }

  private static void awaitLastMove(WalStreams streams) throws InterruptedException {
    for (long seen = 0; seen != streams.stats().movedBytes(); Thread.sleep(STILL_MILLIS)) {
      seen = streams.stats().movedBytes();
    }
  }
}
