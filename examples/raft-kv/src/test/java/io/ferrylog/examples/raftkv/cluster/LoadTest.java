package io.ferrylog.examples.raftkv.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.entity.PeerId;
import io.ferrylog.examples.raftkv.store.KvClient;
import io.ferrylog.examples.raftkv.store.KvNode;
import io.ferrylog.examples.raftkv.store.Loopback;
import io.ferrylog.examples.raftkv.store.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The demo's load and its check, against a cluster of one node in this JVM. */
class LoadTest {
  @TempDir Path directory;
  private final KvClient client = new KvClient();
  private PeerId peer;
  private KvNode node;
  private Load load;

  @BeforeEach
  void startNodeAndLoad() throws IOException, InterruptedException {
    peer = Loopback.freePeers(1).get(0);
    startNode("node");
    load = Load.start(client, List.of(peer), /* groups= */ 1, /* clients= */ 4, Integer.MAX_VALUE);
    load.awaitWrites(100);
  }

  private void startNode(String name) throws IOException {
    node =
        new KvNode(
            Storage.FERRYLOG, directory.resolve(name), peer, new Configuration(List.of(peer)));
  }

  @AfterEach
  void stopAll() throws InterruptedException {
    load.stop();
    node.stop();
    client.close();
  }

  @Test
  void writesSurviveSnapshotsAndARestart() throws IOException, InterruptedException {
    Await.until(
        "a truncated log",
        () -> {
          client.snapshot(peer);
          return client.status(peer).firstIndex() > 100;
        });
    load.awaitWrites(100);
    load.stop();
    node.stop();
    startNode("node");

    assertThat(load.checkOnEveryNode()).isEqualTo(load.acknowledged()).isGreaterThanOrEqualTo(200);
    assertThat(client.status(peer).recoveredIndex()).isGreaterThanOrEqualTo(load.acknowledged());
    assertThat(client.status(peer).installedIndex()).isZero();
  }

  @Test
  void theCheckFindsMissingWrites() throws IOException, InterruptedException {
    load.stop();
    node.stop();
    startNode("empty");

    assertThatIllegalStateException()
        .isThrownBy(load::checkOnEveryNode)
        .withMessageContaining("lost " + load.acknowledged() + " of " + load.acknowledged());
  }

  @Test
  void theCheckFindsAWrongValue() throws IOException, InterruptedException {
    load.stop();
    client.put(peer, Load.key(50), "wrong");

    assertThatIllegalStateException()
        .isThrownBy(load::checkOnEveryNode)
        .withMessageContainingAll("lost 1 of", Load.key(50));
  }
}
