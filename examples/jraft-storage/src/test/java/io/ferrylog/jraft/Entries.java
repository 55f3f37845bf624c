package io.ferrylog.jraft;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.entity.PeerId;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Entries for tests. */
final class Entries {
  private Entries() {}

  /** The entries from one index through another, whose data depends on index and term alone. */
  static List<LogEntry> range(long firstIndex, long lastIndex, long term) {
    return LongStream.rangeClosed(firstIndex, lastIndex)
        .mapToObj(index -> data(index, term, 100))
        .toList();
  }

  static LogEntry data(long index, long term, int length) {
    byte[] data = new byte[length];
    new Random(index * 31 + term).nextBytes(data);
    LogEntry entry = entry(EntryType.ENTRY_TYPE_DATA, index, term);
    entry.setData(ByteBuffer.wrap(data));
    return entry;
  }

  /** An entry of any type, now and then empty or large, with or without JRaft's checksum. */
  static LogEntry random(long index, long term, Random random) {
    LogEntry entry =
        switch (random.nextInt(40)) {
          case 0, 1, 2 -> configuration(index, term, random);
          case 3 -> entry(EntryType.ENTRY_TYPE_NO_OP, index, term);
          case 4 -> data(index, term, 0);
          case 5 -> data(index, term, random.nextInt(100_000));
          default -> data(index, term, random.nextInt(300));
        };
    if (random.nextBoolean()) {
      entry.setChecksum(entry.checksum());
    }
    return entry;
  }

  static LogEntry configuration(long index, long term, Random random) {
    LogEntry entry = entry(EntryType.ENTRY_TYPE_CONFIGURATION, index, term);
    entry.setPeers(peers(1000, random));
    if (random.nextBoolean()) {
      entry.setLearners(peers(2000, random));
    }
    if (random.nextBoolean()) {
      entry.setOldPeers(peers(3000, random));
      entry.setOldLearners(random.nextBoolean() ? peers(4000, random) : null);
    }
    return entry;
  }

  private static List<PeerId> peers(int firstPort, Random random) {
    return IntStream.rangeClosed(0, random.nextInt(3))
        .mapToObj(i -> new PeerId("127.0.0.1", firstPort + i))
        .toList();
  }

  private static LogEntry entry(EntryType type, long index, long term) {
    LogEntry entry = new LogEntry(type);
    entry.setId(new LogId(index, term));
    return entry;
  }
}
