package io.ferrylog.examples.raftkv.store;

import com.alipay.sofa.jraft.JRaftServiceFactory;
import com.alipay.sofa.jraft.option.RaftOptions;
import io.ferrylog.jraft.FerrylogServiceFactory;
import io.ferrylog.jraft.SharedLogServiceFactory;
import java.nio.file.Path;

/** What a node keeps its Raft log in. */
public enum Storage {
  FERRYLOG,
  ROCKSDB;

  /** The only thing in which a node on Ferrylog differs from one on RocksDB. */
  public JRaftServiceFactory serviceFactory() {
    return this == FERRYLOG ? new FerrylogServiceFactory() : new TunedRocksDbFactory(64 << 20);
  }

  /**
   * For a process with many groups. JRaft gives each its own RocksDB, and those append fastest with
   * small write buffers.
   */
  public JRaftServiceFactory multiGroupFactory(Path sharedLog) {
    return this == FERRYLOG
        ? new SharedLogServiceFactory(sharedLog)
        : new TunedRocksDbFactory(4 << 20);
  }

  /** Options under which everything that is acknowledged has been synced. */
  public static RaftOptions raftOptions() {
    RaftOptions options = new RaftOptions();
    options.setSync(true); // It covers the term, the vote and a snapshot's metadata too.
    // RocksDB's statistics are on by default, and slow it down.
    options.setOpenStatistics(false);
    return options;
  }
}
