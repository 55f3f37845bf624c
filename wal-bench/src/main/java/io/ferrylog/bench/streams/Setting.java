package io.ferrylog.bench.streams;

import io.ferrylog.stream.WalStream;
import io.ferrylog.stream.WalStreams;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Where and for how long a case runs. */
record Setting(Path folder, int rounds, double scale) {
  static final int ENTRY_BYTES = 128;

  /** One round of a case. */
  interface Round {
    void play(int number, Figures figures) throws IOException, InterruptedException;
  }

  long scaled(long amount) {
    return Math.max(1, Math.round((double) amount * scale));
  }

  /** Plays the rounds, after one whose figures are thrown away. */
  Figures play(Round round) throws IOException, InterruptedException {
    round.play(0, new Figures());
    Figures figures = new Figures();
    for (int number = 1; number <= rounds; number++) {
      round.play(number, figures);
    }
    return figures;
  }

  static WalStream[] streamsOf(WalStreams streams, int count) {
    return IntStream.range(0, count)
        .mapToObj(number -> streams.stream("shard-" + number))
        .toArray(WalStream[]::new);
  }

  static WalStream any(WalStream[] streams) {
    return streams[ThreadLocalRandom.current().nextInt(streams.length)];
  }
}
