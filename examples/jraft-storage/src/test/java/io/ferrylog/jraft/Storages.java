package io.ferrylog.jraft;

import com.alipay.sofa.jraft.conf.ConfigurationManager;
import com.alipay.sofa.jraft.entity.codec.v2.LogEntryV2CodecFactory;
import com.alipay.sofa.jraft.option.LogStorageOptions;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import io.ferrylog.WalOptions;
import java.nio.file.Path;

/** Opens storages as a node would. */
final class Storages {
  static final String GROUP = "test";

  private Storages() {}

  /** The smallest segments and buffer, so that a few entries cross and recycle them. */
  static WalOptions.Builder small() {
    return WalOptions.builder().segmentBytes(64 << 10).bufferBytes(64 << 10);
  }

  static LogStorage create(Path directory, WalOptions.Builder options) {
    return new FerrylogServiceFactory(options.build())
        .createLogStorage(directory.toString(), new RaftOptions());
  }

  static LogStorageOptions nodeOptions() {
    LogStorageOptions options = new LogStorageOptions();
    options.setGroupId(GROUP);
    options.setConfigurationManager(new ConfigurationManager());
    options.setLogEntryCodecFactory(LogEntryV2CodecFactory.getInstance());
    return options;
  }

  /** Opens the storage, and returns the configurations that it loaded. */
  static ConfigurationManager open(LogStorage storage) {
    LogStorageOptions options = nodeOptions();
    if (!storage.init(options)) {
      throw new AssertionError("The storage did not open");
    }
    return options.getConfigurationManager();
  }

  static ConfigurationManager reopen(LogStorage storage) {
    storage.shutdown();
    return open(storage);
  }
}
