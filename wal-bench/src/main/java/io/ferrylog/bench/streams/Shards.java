package io.ferrylog.bench.streams;

import io.ferrylog.stream.WalStream;
import io.ferrylog.stream.WalStreams;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Streams as a sharded database has them. */
final class Shards {
  private Shards() {}

  static WalStream[] of(WalStreams streams, int count) {
    return IntStream.range(0, count)
        .mapToObj(number -> streams.stream("shard-" + number))
        .toArray(WalStream[]::new);
  }

  static WalStream any(WalStream[] streams) {
    return streams[ThreadLocalRandom.current().nextInt(streams.length)];
  }
}
