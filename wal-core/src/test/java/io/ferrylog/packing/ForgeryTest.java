package io.ferrylog.packing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.Compression;
import io.ferrylog.Keyring;
import io.ferrylog.Logs;
import io.ferrylog.TestKeys;
import io.ferrylog.Wal;
import io.ferrylog.WalReader;
import io.ferrylog.WalView;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.format.Checksums;
import io.ferrylog.internal.format.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes to an encrypted log that come with correct checksums. */
class ForgeryTest extends OnPackedLog {
  private static final int FRAME_BYTES = 8 + 100 + 16;

  private final Keyring keys = Keyring.of(TestKeys.FIRST);
  private long firstLsn;
  private long lsn;

  @BeforeEach
  void write() throws IOException {
    options.encryption(keys).compression(Compression.DEFLATE);
    writeTo(directory);
  }

  private void writeTo(Path log) throws IOException {
    try (Wal wal = Wal.open(log, options.build())) {
      firstLsn = wal.append(Logs.payload(1, 100));
      lsn = wal.append(Logs.payload(2, 100));
      wal.append(Logs.payload(3, 100));
      wal.checkpoint(firstLsn, Logs.payload(4, 10));
    }
  }

  private void assertNoReadGetsPast() throws IOException {
    try (WalView log = Wal.openReadOnly(directory, keys);
        WalReader forward = log.reader();
        WalReader backward = log.backwardReader(log.durableLsn())) {
      assertThatThrownBy(() -> log.read(lsn)).isInstanceOf(WalCorruptedException.class);
      for (WalReader reader : List.of(forward, forward, backward, backward)) {
        assertThatThrownBy(() -> Logs.drain(reader))
            .isInstanceOfSatisfying(
                WalCorruptedException.class, e -> assertThat(e.lsn()).isEqualTo(lsn));
      }
      assertThat(log.read(firstLsn)).isEqualTo(Logs.payload(1, 100));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 107, 108, FRAME_BYTES - 1})
  void alteredByteIsRefused(int offset) throws IOException {
    forge(lsn, frame -> frame.put(offset, (byte) (frame.get(offset) ^ 1)));
    assertNoReadGetsPast();
  }

  @ParameterizedTest
  @ValueSource(ints = {Frame.SKIP, Frame.BATCH_CONTINUES, Frame.COMPRESSED, Frame.ENCRYPTED})
  void alteredFlagIsRefused(int flag) throws IOException {
    forge(lsn, frame -> frame.putInt(0, frame.getInt(0) ^ flag));
    assertNoReadGetsPast();
  }

  @Test
  void recordFromAnotherLsnIsRefused() throws IOException {
    ByteBuffer other = segmentAt(directory, firstLsn).from(firstLsn);
    forge(lsn, frame -> frame.put(0, other, 0, FRAME_BYTES));
    assertNoReadGetsPast();
  }

  @Test
  void recordFromAnotherLogIsRefusedEvenWithItsHeadersSeedAndSalt() throws IOException {
    writeTo(disk.path("/other"));
    SegmentBytes theirs = segmentAt(disk.path("/other"), lsn);
    SegmentBytes ours = segmentAt(directory, lsn);
    theirs.bytes().put(24, ours.bytes(), 24, 16); // the log's id
    Checksums.repairEnvelope(theirs.bytes().slice(0, 512));
    new SegmentBytes(ours.file(), theirs.header(), theirs.bytes()).store();
    forgeState(state -> state.putLong(56, theirs.header().salt()));

    try (Wal wal = open()) {
      assertThatThrownBy(() -> wal.read(lsn)).isInstanceOf(WalCorruptedException.class);
    }
  }

  @Test
  void plainEpochAfterAnEncryptedOneIsRefused() throws IOException {
    long laterLsn;
    try (Wal wal = open()) {
      laterLsn = wal.append(new byte[10]);
    }
    SegmentBytes later = segmentAt(directory, laterLsn);
    Checksums.repairEnvelope(later.bytes().putInt(12, 1).putLong(16, 0).slice(0, 512));
    later.store();
    forge(laterLsn, frame -> frame.putInt(0, frame.getInt(0) ^ Frame.ENCRYPTED));

    assertThatThrownBy(this::open).isInstanceOf(WalCorruptedException.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void recordsCutOutBeforeALaterEpochAreMissed(boolean originIsForgedToo) throws IOException {
    long laterLsn;
    try (Wal wal = open()) {
      laterLsn = wal.append(new byte[10]);
    }
    SegmentBytes later = segmentAt(directory, laterLsn);
    later.bytes().putLong(104, lsn).putLong(originIsForgedToo ? 448 : 104, lsn);
    Checksums.repairEnvelope(later.bytes().slice(0, 512));
    later.store();

    assertThatThrownBy(() -> Logs.readAll(open())).isInstanceOf(WalCorruptedException.class);
  }

  @ParameterizedTest
  @ValueSource(ints = {113, 128 + 20, 128 + 60})
  void alteredCheckpointOrRaisedRedoLsnIsRefused(int offset) throws IOException {
    forgeState(state -> state.put(offset, (byte) (state.get(offset) + 1)));

    assertThatThrownBy(this::open)
        .isInstanceOf(WalCorruptedException.class)
        .hasMessageContaining("checkpoint");
  }
}
