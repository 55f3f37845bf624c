package io.ferrylog.endurance;

import io.ferrylog.WalReader;
import io.ferrylog.crash.Records;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads {@link Records}, and throws if one has the wrong bytes. */
final class Checked {
  private Checked() {}

  static void record(ByteBuffer payload) {
    if (!payload.equals(Records.payload(payload.getLong(payload.position())))) {
      throw new IllegalStateException("A record has the wrong bytes");
    }
  }

  /** Reads up to so many records, and closes the reader. */
  static void readAndClose(WalReader reader, int count) throws IOException {
    try (reader) {
      for (int left = count; left > 0 && reader.next(); left--) {
        record(reader.payload());
      }
    }
  }
}
