package io.ferrylog.examples.raftkv.bench;

import com.alipay.sofa.jraft.JRaftServiceFactory;
import com.alipay.sofa.jraft.conf.ConfigurationManager;
import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.option.LogStorageOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import io.ferrylog.examples.raftkv.store.Storage;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A log storage with no node around it, whose every answer is checked. */
final class BenchedLog implements AutoCloseable {
  /** Entries are cut from here. Each is incompressible, and differs from its neighbours. */
  private static final byte[] DATA = new byte[8 << 20];

  static {
    new SplittableRandom(1).nextBytes(DATA);
  }

  private final JRaftServiceFactory factory;
  private final LogStorage log;
  private final int entryBytes;
  private long lastIndex;

  BenchedLog(JRaftServiceFactory factory, Path directory, int entryBytes) {
    this.factory = factory;
    this.log = factory.createLogStorage(directory.toString(), Storage.raftOptions());
    this.entryBytes = entryBytes;
    open();
  }

  void open() {
    LogStorageOptions options = new LogStorageOptions();
    options.setGroupId("bench");
    options.setConfigurationManager(new ConfigurationManager());
    options.setLogEntryCodecFactory(factory.createLogEntryCodecFactory());
    check(log.init(options) && log.getLastLogIndex() == lastIndex, "open");
  }

  void append(int count) {
    List<LogEntry> batch = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      LogEntry entry = new LogEntry(EntryType.ENTRY_TYPE_DATA);
      entry.setId(new LogId(++lastIndex, 1));
      entry.setData(ByteBuffer.wrap(DATA, offsetOf(lastIndex), entryBytes));
      batch.add(entry);
    }
    check(log.appendEntries(batch) == count, "append");
  }

  /** Once the log holds twice that many bytes, drops the older half, as a snapshot would. */
  void trimTo(long bytes) {
    long kept = bytes / entryBytes;
    if (lastIndex - log.getFirstLogIndex() > 2 * kept) {
      check(log.truncatePrefix(lastIndex - kept), "truncate");
    }
  }

  void read(long index) {
    ByteBuffer data = log.getEntry(index).getData();
    check(data.equals(ByteBuffer.wrap(DATA, offsetOf(index), entryBytes)), "read");
  }

  /** Closes and opens the storage, and returns how many nanoseconds the opening took. */
  long reopen() {
    log.shutdown();
    long start = System.nanoTime();
    open();
    return System.nanoTime() - start;
  }

  private int offsetOf(long index) {
    return (int) (index * entryBytes % (DATA.length - entryBytes));
  }

  private void check(boolean succeeded, String verb) {
    if (!succeeded) {
      throw new IllegalStateException(log.getClass().getSimpleName() + " failed to " + verb);
    }
  }

  @Override
  public void close() {
    log.shutdown();
  }
}
