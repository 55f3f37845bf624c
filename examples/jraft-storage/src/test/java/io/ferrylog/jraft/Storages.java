package io.ferrylog.jraft;

import com.alipay.sofa.jraft.conf.ConfigurationManager;
import com.alipay.sofa.jraft.entity.codec.LogEntryCodecFactory;
import com.alipay.sofa.jraft.entity.codec.LogEntryDecoder;
import com.alipay.sofa.jraft.entity.codec.LogEntryEncoder;
import com.alipay.sofa.jraft.entity.codec.v2.LogEntryV2CodecFactory;
import com.alipay.sofa.jraft.option.LogStorageOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import io.ferrylog.WalOptions;
import java.util.concurrent.atomic.AtomicInteger;

/** Opens storages as a node would. */
final class Storages {
  static final String GROUP = "test";

  private Storages() {}

  /** The smallest segments and buffer, so that a few entries cross and recycle them. */
  static WalOptions.Builder small() {
    return WalOptions.builder().segmentBytes(64 << 10).bufferBytes(64 << 10);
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

  /** Opens the storage, and returns how many entries it decoded for that. */
  static int entriesDecodedToOpen(LogStorage storage) {
    AtomicInteger decoded = new AtomicInteger();
    LogStorageOptions options = nodeOptions();
    LogEntryCodecFactory codec = options.getLogEntryCodecFactory();
    options.setLogEntryCodecFactory(
        new LogEntryCodecFactory() {
          @Override
          public LogEntryEncoder encoder() {
            return codec.encoder();
          }

          @Override
          public LogEntryDecoder decoder() {
            return bytes -> {
              decoded.incrementAndGet();
              return codec.decoder().decode(bytes);
            };
          }
        });
    if (!storage.init(options)) {
      throw new AssertionError("The storage did not open");
    }
    return decoded.get();
  }

  static ConfigurationManager reopen(LogStorage storage) {
    storage.shutdown();
    return open(storage);
  }
}
