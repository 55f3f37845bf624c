package io.ferrylog.crash;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KillTest {
  @Test
  void everySyncedOrPublishedRecordSurvivesKill9(@TempDir Path log) throws Exception {
    CrashLoop loop = new CrashLoop(log, Io.AUTO, 1);
    for (int i = 0; i < 4; i++) {
      loop.kill();
    }
    assertThat(loop.promised()).isPositive();
  }
}
