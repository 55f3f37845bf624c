package io.ferrylog.model;

import io.ferrylog.WalReader;
import java.nio.ByteBuffer;

/** A record, as it was appended or read. Nobody moves the payload's position. */
record Entry(long lsn, ByteBuffer payload, boolean endsBatch) {
  /** Copies the record that a reader is on. */
  static Entry at(WalReader reader) {
    ByteBuffer payload = reader.payload();
    ByteBuffer copy = ByteBuffer.allocate(payload.remaining()).put(payload).flip();
    return new Entry(reader.lsn(), copy, reader.endsBatch());
  }

  @Override
  public String toString() {
    return "LSN "
        + lsn
        + " ("
        + payload.remaining()
        + " bytes"
        + (endsBatch ? ")" : ", in a batch)");
  }
}
