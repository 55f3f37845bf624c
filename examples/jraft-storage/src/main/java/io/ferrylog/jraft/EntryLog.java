package io.ferrylog.jraft;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.codec.LogEntryCodecFactory;
import com.alipay.sofa.jraft.entity.codec.LogEntryDecoder;
import com.alipay.sofa.jraft.entity.codec.LogEntryEncoder;
import io.ferrylog.Checkpoint;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.WalReader;
import io.ferrylog.error.LsnUnavailableException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Raft entries with consecutive indexes, in a {@link Wal}. One thread at a time may change the log,
 * while any number read.
 *
 * <p>A record is one entry, exactly as the node's codec wrote it. The checkpoint says where the log
 * starts: its redo LSN is that of the first entry, or the end of an empty log, and its data is the
 * first index. Without a checkpoint the first index is 1. Each truncation and reset is thus a
 * single atomic call of Ferrylog, and a crash leaves nothing to repair.
 *
 * <p>A batch is not written with {@link Wal#appendAll}, because Raft may later cut it anywhere. Nor
 * need it be atomic: any prefix of a batch that was never acknowledged is a valid Raft log.
 */
final class EntryLog implements Closeable {
  private final Wal wal;
  private final ReadAhead records;
  private final LogEntryEncoder encoder;
  private final LogEntryDecoder decoder;
  private final boolean sync;
  private final LsnIndex lsns = new LsnIndex(1);

  private EntryLog(Wal wal, LogEntryCodecFactory codec, boolean sync) {
    this.wal = wal;
    this.records = new ReadAhead(wal);
    this.encoder = codec.encoder();
    this.decoder = codec.decoder();
    this.sync = sync;
  }

  /** Opens or creates the log, and shows each of its entries to {@code visitor}, oldest first. */
  static EntryLog open(
      Path directory,
      WalOptions options,
      LogEntryCodecFactory codec,
      boolean sync,
      Consumer<LogEntry> visitor)
      throws IOException {
    // Ferrylog ignores files that are not its own, so the node would start with an empty log.
    if (Files.exists(directory.resolve("CURRENT"))) {
      throw new IOException(directory + " holds a RocksDB log; replace the node with a new one");
    }
    Wal wal = Wal.open(directory, options);
    try {
      EntryLog log = new EntryLog(wal, codec, sync);
      log.load(visitor);
      return log;
    } catch (IOException | RuntimeException e) {
      try (wal) {
        throw e;
      }
    }
  }

  private void load(Consumer<LogEntry> visitor) throws IOException {
    Checkpoint start = wal.lastCheckpoint().orElse(null);
    if (start != null) {
      ByteBuffer data = start.data();
      if (data.remaining() != Long.BYTES) {
        throw new IOException("The checkpoint in " + wal.directory() + " is not a Raft log's");
      }
      lsns.restartAt(data.getLong());
    }
    try (WalReader reader = start == null ? wal.reader() : wal.reader(start.redoLsn())) {
      while (reader.next()) {
        visitor.accept(decode(ReadAhead.copyOfRecord(reader), lsns.nextIndex()));
        lsns.add(reader.lsn());
      }
    }
  }

  long firstIndex() {
    return lsns.firstIndex();
  }

  /** Returns the last index, or 0 if there is no entry. */
  long lastIndex() {
    return lsns.lastIndex();
  }

  /** Returns that entry, or null if the log has none with this index. */
  @Nullable LogEntry read(long index) throws IOException {
    long lsn = lsns.lsnOf(index);
    if (lsn == Wal.NO_LSN) {
      return null;
    }
    try {
      return decode(records.read(index, lsn), index);
    } catch (LsnUnavailableException e) {
      // The map forgets an entry before Ferrylog does, so one that it still has was lost.
      if (lsns.lsnOf(index) == lsn) {
        throw e;
      }
      return null;
    }
  }

  private LogEntry decode(byte[] record, long index) throws IOException {
    LogEntry entry = decoder.decode(record);
    if (entry == null || entry.getId().getIndex() != index) {
      String found = entry == null ? "a record that the codec cannot read" : entry.toString();
      throw new IOException(
          "Expected entry " + index + " in " + wal.directory() + ", not " + found);
    }
    return entry;
  }

  /**
   * Appends the entries with one sync. After an exception some of them may be in the files, and
   * only reopening tells which.
   */
  void append(List<LogEntry> entries) throws IOException {
    long firstIndex = lsns.firstIndex();
    long nextIndex = lsns.nextIndex();
    long[] appended = new long[entries.size()];
    int count = 0;
    for (LogEntry entry : entries) {
      long index = entry.getId().getIndex();
      // JRaft queues an append after it unlocks, so the truncation for a snapshot that covers the
      // entry can get here first.
      if (index < firstIndex) {
        continue;
      }
      if (index != nextIndex + count) {
        throw new IllegalArgumentException(
            "Cannot append entry " + index + ": the next index is " + (nextIndex + count));
      }
      appended[count++] = wal.append(encoder.encode(entry));
    }
    if (count == 0) {
      return;
    }
    if (sync) {
      wal.sync(appended[count - 1]);
    } else {
      wal.awaitPublished(appended[count - 1]);
    }
    for (int i = 0; i < count; i++) {
      lsns.add(appended[i]);
    }
  }

  /** Removes the entries below an index, which may lie past the end, as after a snapshot. */
  void dropBefore(long index) throws IOException {
    if (index <= lsns.firstIndex()) {
      return;
    }
    if (index >= lsns.nextIndex()) {
      restartAt(index);
      return;
    }
    lsns.dropBefore(index);
    checkpoint(lsns.lsnOf(index), index);
  }

  /** Removes the entries above an index. */
  void dropAfter(long index) throws IOException {
    if (index >= lsns.lastIndex() || lsns.lastIndex() == 0) {
      return;
    }
    long firstDropped = Math.max(index + 1, lsns.firstIndex());
    long lsn = lsns.lsnOf(firstDropped);
    lsns.dropFrom(firstDropped);
    wal.truncateFrom(lsn);
  }

  /** Removes every entry. The next one appended must have this index. */
  void restartAt(long index) throws IOException {
    lsns.restartAt(index);
    checkpoint(wal.nextLsn(), index);
  }

  private void checkpoint(long firstLsn, long firstIndex) throws IOException {
    wal.checkpoint(firstLsn, ByteBuffer.allocate(Long.BYTES).putLong(0, firstIndex));
  }

  @Override
  public void close() throws IOException {
    records.close();
    wal.close();
  }
}
