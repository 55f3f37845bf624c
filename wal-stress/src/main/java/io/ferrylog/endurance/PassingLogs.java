package io.ferrylog.endurance;

import io.ferrylog.Compression;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.WalView;
import io.ferrylog.crash.Records;
import io.ferrylog.crash.Trees;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** Logs that are opened with changing options, used, cut and closed, and now and then deleted. */
final class PassingLogs implements Tenant {
  private static final List<Compression> CODECS = List.of(Compression.values());

  private final Path directory;

  PassingLogs(Path directory) {
    this.directory = directory;
  }

  @Override
  public Map<String, Job> jobs() {
    return Map.of("openings", this::openAndUse);
  }

  private void openAndUse(SplittableRandom random) throws IOException, InterruptedException {
    WalOptions options =
        WalOptions.builder()
            .segmentBytes(256 << 10 << random.nextInt(3))
            .bufferBytes(64 << 10 << random.nextInt(5))
            .sharedBuffer(random.nextBoolean())
            .compression(CODECS.get(random.nextInt(CODECS.size())))
            .build();
    try (Wal wal = Wal.open(directory, options);
        WalView view = Wal.openReadOnly(directory)) {
      wal.truncateBefore(wal.nextLsn());
      for (int left = random.nextInt(3000); left > 0; left--) {
        wal.append(Records.payload(random.nextLong()));
      }
      ByteBuffer encoded = Records.payload(random.nextLong());
      wal.append(encoded, encoded.remaining(), (from, target, lsn) -> target.put(from));
      wal.truncateFrom(wal.append(Records.payload(0)));
      Checked.readAndClose(view.reader(), 1000);
      Checked.readAndClose(wal.backwardReader(wal.nextLsn()), 100);
    }
    if (random.nextInt(10) == 0) {
      Trees.delete(directory);
    }
    Thread.sleep(100);
  }

  @Override
  public void close() {}
}
