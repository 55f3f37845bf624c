package io.ferrylog.examples.kv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.ferrylog.WalOptions;
import io.ferrylog.testkit.SimulatedDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The store on the simulated disk. */
class KvStoreCrashTest {
  private static final WalOptions SMALL =
      WalOptions.builder().segmentBytes(64 << 10).bufferBytes(64 << 10).build();

  private static List<Path> snapshots(SimulatedDisk disk) throws IOException {
    try (Stream<Path> files = Files.list(disk.path("/kv"))) {
      return files.filter(file -> file.toString().endsWith(".snapshot")).toList();
    }
  }

  @Test
  void powerCutAtEveryPointLosesNoWriteAndLeavesNoSnapshotBehind() {
    int nth = 0;
    for (boolean crashed = true; crashed; ) {
      SimulatedDisk disk = SimulatedDisk.create(++nth);
      List<String> written = new ArrayList<>();
      disk.powerCutAt(nth);
      crashed =
          disk.run(
              () -> {
                try (KvStore store = KvStore.open(disk.path("/kv"), SMALL)) {
                  for (String key : List.of("a", "b", "c")) {
                    store.write(Change.put(key, "1"));
                    written.add(key);
                    store.checkpoint();
                  }
                }
              });
      disk.run(
          () -> {
            try (KvStore store = KvStore.open(disk.path("/kv"), SMALL)) {
              assertThat(store.getAll(written)).hasSameSizeAs(written);
              assertThat(snapshots(disk)).hasSizeLessThan(2);
            }
          });
    }
    assertThat(nth).isGreaterThan(40);
  }

  @Test
  void checkpointOnAFullDiskLeavesNoPartOfASnapshot() throws IOException {
    SimulatedDisk disk = SimulatedDisk.create(1);
    try (KvStore store = KvStore.open(disk.path("/kv"), SMALL)) {
      store.write(Change.put("a", "1".repeat(20_000)));
      disk.limitSpace(0);

      assertThatIOException().isThrownBy(store::checkpoint);

      assertThat(snapshots(disk)).isEmpty();
    }
  }
}
