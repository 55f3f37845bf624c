package io.ferrylog.bench.packing;

import io.ferrylog.bench.os.Commands;
import io.ferrylog.bench.rounds.Callers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Properties;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** RocksDB's WAL with Zstandard. Batches hold only log data, and one sync ends the turn. */
final class CompressedRocksDb {
  private interface Use {
    void run() throws RocksDBException;
  }

  private CompressedRocksDb() {}

  static double rate(Rates rates, Documents documents, boolean manualFlush)
      throws IOException, InterruptedException {
    RocksDB.loadLibrary();
    Path folder = rates.setting().folder().resolve("rocksdb");
    Properties zstd = new Properties();
    zstd.setProperty("wal_compression", "kZSTD");
    try (DBOptions parsed = DBOptions.getDBOptionsFromProps(zstd);
        ColumnFamilyOptions family = new ColumnFamilyOptions();
        Options options =
            new Options(parsed, family).setCreateIfMissing(true).setManualWalFlush(manualFlush);
        WriteOptions unsynced = new WriteOptions();
        RocksDB db = RocksDB.open(options, folder.toString())) {
      Callers.Call append =
          unused ->
              asIo(
                  () -> {
                    try (WriteBatch batch = new WriteBatch(2 * Documents.BYTES)) {
                      batch.putLogData(documents.any());
                      db.write(unsynced, batch);
                    }
                  });
      return rates.of(() -> append, () -> asIo(() -> db.flushWal(true)));
    } catch (RocksDBException e) {
      throw new IOException(e);
    } finally {
      Commands.removeAndSettle(folder);
    }
  }

  private static void asIo(Use use) throws IOException {
    try {
      use.run();
    } catch (RocksDBException e) {
      throw new IOException(e);
    }
  }
}
