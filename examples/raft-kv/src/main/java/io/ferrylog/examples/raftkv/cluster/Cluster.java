package io.ferrylog.examples.raftkv.cluster;

import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.entity.PeerId;
import io.ferrylog.examples.raftkv.store.KvClient;
import io.ferrylog.examples.raftkv.store.Loopback;
import io.ferrylog.examples.raftkv.store.NodeStatus;
import io.ferrylog.examples.raftkv.store.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Three node processes on this machine, and a client of theirs. Closing it kills them. */
public final class Cluster implements AutoCloseable {
  private static final int SIZE = 3;

  private final List<NodeProcess> nodes = new ArrayList<>();
  private final KvClient client = new KvClient();

  /** Chooses the nodes' ports and directories. */
  public Cluster(Storage storage, Path directory) throws IOException {
    List<PeerId> peers = Loopback.freePeers(SIZE);
    for (PeerId peer : peers) {
      Path home = directory.resolve("node-" + (nodes.size() + 1));
      nodes.add(new NodeProcess(storage, home, peer, new Configuration(peers)));
    }
  }

  /** Starts every node, and returns once they all answer and one leads. */
  public void start() throws IOException, InterruptedException {
    for (NodeProcess node : nodes) {
      node.start();
    }
    for (NodeProcess node : nodes) {
      status(node);
    }
    leader();
  }

  /** Starts that many threads, which write to at most that many keys until they are stopped. */
  public Load startLoad(int clients, int keys) {
    return Load.start(client, nodes.stream().map(NodeProcess::peer).toList(), clients, keys);
  }

  List<NodeProcess> runningNodes() {
    return nodes.stream().filter(NodeProcess::isRunning).toList();
  }

  NodeProcess leader() throws InterruptedException {
    return Await.present(
        "a leader",
        () -> {
          for (NodeProcess node : runningNodes()) {
            if (client.status(node.peer()).leader()) {
              return Optional.of(node);
            }
          }
          return Optional.empty();
        });
  }

  NodeStatus status(NodeProcess node) throws InterruptedException {
    return awaitStatus(node, "answer", status -> true);
  }

  NodeStatus awaitStatus(NodeProcess node, String verb, Predicate<NodeStatus> wanted)
      throws InterruptedException {
    return Await.present(
        node + " to " + verb,
        () ->
            node.isRunning()
                ? Optional.of(client.status(node.peer())).filter(wanted)
                : Optional.empty());
  }

  /** Has the node save snapshots until its log starts above an index. Returns where it starts. */
  long compactPast(NodeProcess node, long index) throws InterruptedException {
    return Await.present(
        node + " to drop entry " + index,
        () -> {
          client.snapshot(node.peer());
          return Optional.of(client.status(node.peer()).firstIndex())
              .filter(first -> first > index);
        });
  }

  void killAll() {
    nodes.forEach(NodeProcess::kill);
  }

  @Override
  public void close() {
    killAll();
    client.close();
  }
}
