package io.ferrylog.examples.kv.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.examples.kv.Change;
import io.ferrylog.examples.kv.KvStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
  @TempDir Path directory;

  private final ByteArrayOutputStream output = new ByteArrayOutputStream();

  @Test
  void everyAcknowledgedWriteSurvivesAKill() throws Exception {
    Demo demo = demo();
    demo.loadAndKill(Duration.ZERO);

    assertThat(demo.recoverAndCheck()).as(() -> output.toString(UTF_8)).isTrue();
    assertThat(output.toString(UTF_8))
        .contains("commits a second", "commits per force", "recovery time")
        .containsPattern("OK: all [1-9]");
  }

  @Test
  void aLostCommitFailsTheDemo() throws IOException {
    try (KvStore store = StoreProcess.openStore(directory)) {
      Orders.place(store, 7, 1);
    }
    Scoreboard.map(directory).setAcknowledged(7, 2);

    assertThat(demo().recoverAndCheck()).isFalse();
    assertThat(output.toString(UTF_8)).contains("client/7/order/2 is lost", "FAILED");
  }

  @Test
  void anUnacknowledgedCommitMaySurviveButOnlyWhole() throws IOException {
    try (KvStore store = StoreProcess.openStore(directory)) {
      Orders.place(store, 0, 1);
      store.write(Change.put(Orders.orderKey(1, 1), "the first half"));
      store.write(Change.put(Orders.countKey(2), "1"));

      assertThat(Orders.audit(store, 0, 0)).isEmpty();
      assertThat(Orders.audit(store, 1, 0)).hasSize(1);
      assertThat(Orders.audit(store, 2, 0)).hasSize(1);
    }
  }

  private Demo demo() throws IOException {
    return new Demo(directory, new PrintStream(output, true, UTF_8));
  }
}
