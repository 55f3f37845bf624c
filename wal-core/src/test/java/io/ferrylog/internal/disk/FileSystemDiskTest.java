package io.ferrylog.internal.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.ferrylog.Wal;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class FileSystemDiskTest {
  @Test
  void directorySyncThatTheKernelRefusesIsAnError() {
    assertThatIOException()
        .isThrownBy(() -> FileSystemDisk.INSTANCE.syncDirectory(Path.of("/proc/self")))
        .isNotInstanceOf(SyncNotBegunException.class);
  }

  @Test
  void logOpensBelowAnAncestorThatCannotBeSynced(@TempDir Path scratch) throws IOException {
    try (Wal wal = Wal.open(Path.of("/proc/self/root" + scratch, "log"))) {
      assertThat(wal.isDurable(wal.commit(new byte[1]))).isTrue();
    }
  }
}
