package io.ferrylog.bench.turns.loop;

import io.ferrylog.Wal;
import io.ferrylog.WalReader;
import java.io.IOException;

/** Reads a log over and over, and checks that each pass yields all of its bytes. */
final class Replaying implements Operation {
  private final Wal wal;
  private final long payloadBytes;
  private WalReader reader;
  private long passBytes;

  Replaying(Wal wal, long payloadBytes) throws IOException {
    this.wal = wal;
    this.payloadBytes = payloadBytes;
    reader = wal.reader();
  }

  @Override
  public void repeat(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      while (!reader.next()) {
        startOver();
      }
      passBytes += reader.payload().remaining();
    }
  }

  private void startOver() throws IOException {
    if (passBytes != payloadBytes) {
      throw new IllegalStateException("replayed " + passBytes + " bytes of " + payloadBytes);
    }
    passBytes = 0;
    reader.close();
    reader = wal.reader();
  }
}
