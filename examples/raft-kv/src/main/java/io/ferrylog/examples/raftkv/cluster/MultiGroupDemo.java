package io.ferrylog.examples.raftkv.cluster;

import static io.ferrylog.examples.raftkv.cluster.Narration.require;
import static io.ferrylog.examples.raftkv.cluster.Narration.say;
import static io.ferrylog.examples.raftkv.cluster.Narration.step;

import io.ferrylog.examples.raftkv.store.NodeStatus;
import io.ferrylog.examples.raftkv.store.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Kills processes that each keep many Raft groups in one log, and checks every group. */
final class MultiGroupDemo {
  private static final int CLIENTS = 8;
  private static final int WRITES_PER_GROUP = 10;

  private final Cluster cluster;
  private final int groups;
  private final Load load;

  /** What a node had on disk for a group, at some moment before it was killed. */
  private record Stored(NodeProcess node, int group, long index, long term) {}

  private MultiGroupDemo(Cluster cluster, int groups) {
    this.cluster = cluster;
    this.groups = groups;
    this.load = cluster.startLoad(CLIENTS, Integer.MAX_VALUE);
  }

  static void runIn(Path directory, int groups) throws IOException, InterruptedException {
    try (Cluster cluster = new Cluster(Storage.FERRYLOG, directory, groups)) {
      cluster.start();
      say(
          "Three nodes are up, each with %d groups in one Ferrylog. %d clients write."
              .formatted(groups, CLIENTS));
      new MultiGroupDemo(cluster, groups).run();
    }
  }

  private void run() throws IOException, InterruptedException {
    try {
      killTheBusiestNode();
      check();
      killEveryNode();
    } finally {
      load.stop();
    }
    check();
    say("\nOK: no acknowledged write was lost.");
  }

  private void killTheBusiestNode() throws IOException, InterruptedException {
    say("\n1. The node that leads the most groups dies.");
    load.awaitWritesInEveryGroup(WRITES_PER_GROUP);
    List<NodeProcess> leaders = new ArrayList<>();
    for (int group = 0; group < groups; group++) {
      leaders.add(cluster.leader(group));
    }
    NodeProcess busiest =
        Collections.max(
            cluster.runningNodes(),
            Comparator.comparingInt(node -> Collections.frequency(leaders, node)));
    List<Stored> stored = storedBy(List.of(busiest));
    busiest.kill();
    step("kill -9 of %s, leader of %d".formatted(busiest, Collections.frequency(leaders, busiest)));
    load.awaitWritesInEveryGroup(WRITES_PER_GROUP);
    step("writes go on in every group");
    busiest.start();
    checkRecovered(stored);
    step(busiest + " restarted with the log and the term of each group");
  }

  /** While a majority lives, Raft repairs whatever one log loses. Now only the files are left. */
  private void killEveryNode() throws IOException, InterruptedException {
    say("\n2. Every tenth group drops the start of its log, and all three nodes die.");
    for (int group = 0; group < groups; group += 10) {
      for (NodeProcess node : cluster.runningNodes()) {
        cluster.compactPast(node, group, 1);
      }
    }
    List<Stored> stored = storedBy(cluster.runningNodes());
    cluster.killAll();
    step("kill -9 of every node, after " + load.acknowledged() + " acknowledged writes");
    cluster.start();
    checkRecovered(stored);
    load.awaitWritesInEveryGroup(WRITES_PER_GROUP);
    step("all restarted with their logs and terms, and writes go on in every group");
  }

  private List<Stored> storedBy(List<NodeProcess> nodes) throws InterruptedException {
    List<Stored> stored = new ArrayList<>();
    for (NodeProcess node : nodes) {
      for (int group = 0; group < groups; group++) {
        NodeStatus status = cluster.status(node, group);
        long index = Math.min(status.lastIndex(), status.appliedIndex());
        stored.add(new Stored(node, group, index, cluster.terms(node, group).current()));
      }
    }
    return stored;
  }

  private void checkRecovered(List<Stored> before) throws InterruptedException {
    for (Stored stored : before) {
      long index = cluster.status(stored.node, stored.group).recoveredIndex();
      long term = cluster.terms(stored.node, stored.group).recovered();
      require(
          index >= stored.index && term >= stored.term,
          "Recovered entry %d and term %d, after %s".formatted(index, term, stored));
    }
  }

  private void check() throws InterruptedException {
    step("all " + load.checkOnEveryNode() + " acknowledged writes are on each of the three nodes");
  }
}
