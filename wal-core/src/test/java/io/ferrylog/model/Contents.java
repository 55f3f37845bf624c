package io.ferrylog.model;

import io.ferrylog.Checkpoint;
import io.ferrylog.WalReader;
import io.ferrylog.WalView;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** All that a log shows of itself. The redo LSN is 0 if there is no checkpoint. */
record Contents(List<Entry> records, long redoLsn, ByteBuffer checkpoint, Map<String, Long> holds) {
  static Contents of(WalView log) throws IOException {
    List<Entry> records = new ArrayList<>();
    try (WalReader reader = log.reader()) {
      while (reader.next()) {
        records.add(Entry.at(reader));
      }
    }
    Optional<Checkpoint> checkpoint = log.lastCheckpoint();
    return new Contents(
        records,
        checkpoint.map(Checkpoint::redoLsn).orElse(0L),
        checkpoint.map(Checkpoint::data).orElse(ByteBuffer.allocate(0)),
        log.holds());
  }

  @Override
  public String toString() {
    String range =
        records.isEmpty()
            ? ""
            : " from " + records.get(0) + " to " + records.get(records.size() - 1);
    return records.size() + " records" + range + ", redo LSN " + redoLsn + ", holds " + holds;
  }
}
