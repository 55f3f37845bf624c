package io.ferrylog.jraft;

import static org.assertj.core.api.Assertions.assertThat;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.storage.LogStorage;
import io.ferrylog.WalOptions;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A test of one storage at a time, in a temporary directory. */
abstract class OnStorage {
  @TempDir Path directory;
  LogStorage storage;

  abstract Layout layout();

  void open(WalOptions.Builder options) {
    storage = layout().create(directory, options);
    Storages.open(storage);
  }

  void append(List<LogEntry> entries) {
    assertThat(storage.appendEntries(entries)).isEqualTo(entries.size());
  }

  void assertHoldsNowAndReopened(long firstIndex, List<LogEntry> entries) {
    assertThat(Contents.of(storage)).isEqualTo(new Contents(firstIndex, entries));
    Storages.reopen(storage);
    assertThat(Contents.of(storage)).isEqualTo(new Contents(firstIndex, entries));
  }

  @AfterEach
  void shutDown() {
    storage.shutdown();
  }
}
