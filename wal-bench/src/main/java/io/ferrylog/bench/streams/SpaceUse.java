package io.ferrylog.bench.streams;

import io.ferrylog.WalOptions;
import io.ferrylog.bench.os.Commands;
import io.ferrylog.bench.rounds.Figures;
import io.ferrylog.bench.rounds.Setting;
import io.ferrylog.stream.WalStream;
import io.ferrylog.stream.WalStreams;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * 400 MB through 20 busy streams, each of which keeps 100 to 200 entries, beside 200 cold entries
 * that are spread over the whole run. The segments have 4 MiB.
 */
final class SpaceUse {
  private static final long BYTES = 400_000_000;
  private static final int BUSY_STREAMS = 20;
  private static final int KEPT_ENTRIES = 100;
  private static final int COLD_ENTRIES = 200;
  private static final long SETTLE_MILLIS = 5000;

  private SpaceUse() {}

  static Figures measure(Setting setting) throws IOException, InterruptedException {
    return setting.play((number, figures) -> round(setting, figures));
  }

  private static void round(Setting setting, Figures figures)
      throws IOException, InterruptedException {
    Path log = setting.folder().resolve("log");
    long entries = setting.scaled(BYTES) / Setting.ENTRY_BYTES;
    ByteBuffer payload = ByteBuffer.allocate(Setting.ENTRY_BYTES);
    try (WalStreams streams =
        WalStreams.open(log, WalOptions.builder().segmentBytes(4 << 20).build())) {
      WalStream[] busy = Shards.of(streams, BUSY_STREAMS);
      for (long i = 0; i < entries; i++) {
        if (i % (entries / COLD_ENTRIES) == 0) {
          streams.stream("cold-" + i).append(payload);
        }
        WalStream stream = Shards.any(busy);
        long index = stream.append(payload);
        if (index % KEPT_ENTRIES == 0) {
          stream.truncateBefore(index - KEPT_ENTRIES + 1);
        }
      }
      streams.sync();
      Thread.sleep(setting.scaled(SETTLE_MILLIS));
      double appendedBytes = (double) entries * Setting.ENTRY_BYTES;
      figures.add("size of all files 5 s later, MiB", (double) sizeOf(log) / (1 << 20));
      figures.add(
          "bytes written to segments for each appended",
          (double) streams.logStats().bytesWritten() / appendedBytes);
      figures.add("KiB moved", (double) streams.stats().movedBytes() / 1024);
    }
    Commands.removeAndSettle(log);
  }

  private static long sizeOf(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.mapToLong(file -> file.toFile().length()).sum();
    }
  }
}
