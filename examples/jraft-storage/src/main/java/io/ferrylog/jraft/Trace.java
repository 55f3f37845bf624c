package io.ferrylog.jraft;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/**
 * The file by which each kind of storage shows in a node's directory. A storage that overlooked
 * another's would start empty, and the node would forget its log or vote twice.
 */
enum Trace {
  ROCKSDB_LOG("CURRENT", "a RocksDB log"),
  JRAFT_VOTE("raft_meta", "a term and vote in JRaft's own file"),
  FERRYLOG_LOG("ferrylog.control", "a Ferrylog log"),
  SHARED_ENTRIES("ferrylog.entries", "a link to entries in a shared log"),
  SHARED_VOTE("ferrylog.vote", "a link to a term and vote in a shared log");

  private final String fileName;
  private final String meaning;

  Trace(String fileName, String meaning) {
    this.fileName = fileName;
    this.meaning = meaning;
  }

  Path fileIn(Path directory) {
    return directory.resolve(fileName);
  }

  /**
   * RocksDB cannot start beside a directory of this name. Otherwise a node that fell back to
   * JRaft's default factory, as after {@code NodeOptions.copy()}, would run with an empty log.
   */
  static Path rocksDbBarIn(Path directory) {
    return directory.resolve("LOCK");
  }

  /** Throws if the directory has one of these. */
  static void refuse(Path directory, Trace... foreign) throws IOException {
    for (Trace trace : foreign) {
      if (Files.exists(trace.fileIn(directory), LinkOption.NOFOLLOW_LINKS)) {
        throw new IOException(
            "%s holds %s. Start the node with the storage that wrote it, or replace the node"
                .formatted(directory, trace.meaning));
      }
    }
  }
}
