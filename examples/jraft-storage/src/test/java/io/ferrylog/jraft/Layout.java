package io.ferrylog.jraft;

import com.alipay.sofa.jraft.storage.LogStorage;
import io.ferrylog.WalOptions;
import java.nio.file.Path;

/** Where a group's entries are. */
enum Layout {
  OWN_LOG {
    @Override
    LogStorage create(Path directory, WalOptions.Builder options) {
      return new FerrylogServiceFactory(options.build()).logStorage(directory, /* sync= */ true);
    }
  },
  SHARED_LOG {
    @Override
    LogStorage create(Path directory, WalOptions.Builder options) {
      return new SharedLogServiceFactory(directory.resolve("wal"), options.build())
          .logStorage(directory.resolve("group"), /* sync= */ true);
    }
  };

  /** Returns a storage that keeps all its files under the directory, of any file system. */
  abstract LogStorage create(Path directory, WalOptions.Builder options);

  LogStorage open(Path directory) {
    LogStorage storage = create(directory, Storages.small());
    Storages.open(storage);
    return storage;
  }

  /** Opens the storage just to read it. */
  Contents recover(Path directory) {
    LogStorage storage = open(directory);
    try {
      return Contents.of(storage);
    } finally {
      storage.shutdown();
    }
  }
}
