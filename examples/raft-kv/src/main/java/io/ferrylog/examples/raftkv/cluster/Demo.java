package io.ferrylog.examples.raftkv.cluster;

import static io.ferrylog.examples.raftkv.cluster.Narration.require;
import static io.ferrylog.examples.raftkv.cluster.Narration.say;
import static io.ferrylog.examples.raftkv.cluster.Narration.step;

import io.ferrylog.examples.raftkv.store.NodeStatus;
import io.ferrylog.examples.raftkv.store.Storage;
import java.io.IOException;
import java.nio.file.Path;

/** Kills the nodes of a cluster under load, and checks that no acknowledged write is lost. */
public final class Demo {
  private static final int GROUP = 0;
  private static final int CLIENTS = 8;
  private static final int WRITES_BETWEEN_STEPS = 2000;

  private final Cluster cluster;
  private final Load load;

  private Demo(Cluster cluster) {
    this.cluster = cluster;
    this.load = cluster.startLoad(CLIENTS, Integer.MAX_VALUE);
  }

  /** The system property {@code raft.groups} chooses the demo with many groups. */
  public static void main(String[] args) {
    String groups = System.getProperty("raft.groups", "1");
    if (!groups.matches("[1-9][0-9]{0,2}")) {
      System.err.println("raft.groups must be from 1 to 999, not " + groups);
      System.exit(2);
    }
    Program.runAndExit(
        "raft-demo",
        groups.equals("1")
            ? Demo::runIn
            : directory -> MultiGroupDemo.runIn(directory, Integer.parseInt(groups)));
  }

  private static void runIn(Path directory) throws IOException, InterruptedException {
    try (Cluster cluster = new Cluster(Storage.FERRYLOG, directory)) {
      cluster.start();
      say("Three nodes are up, each with its log in Ferrylog. " + CLIENTS + " clients write.");
      new Demo(cluster).run();
    }
  }

  private void run() throws IOException, InterruptedException {
    try {
      catchUpByLog();
      check();
      catchUpBySnapshot();
      check();
      killEveryNode();
    } finally {
      load.stop();
    }
    check();
    say("\nOK: no acknowledged write was lost.");
  }

  private void catchUpByLog() throws IOException, InterruptedException {
    say("\n1. The leader dies, and catches up from the log.");
    Killed killed = killLeader();
    long target = cluster.status(cluster.leader(GROUP), GROUP).appliedIndex();

    NodeStatus back = restart(killed, target);
    require(back.installedIndex() == 0, killed.node + " was sent a snapshot");
    step(
        "%s caught up by log: entries %d to %d, no snapshot"
            .formatted(killed.node, back.recoveredIndex() + 1, back.appliedIndex()));
  }

  private void catchUpBySnapshot() throws IOException, InterruptedException {
    say("\n2. The leader dies, and the others drop the log that it needs.");
    Killed killed = killLeader();
    long target = cluster.status(cluster.leader(GROUP), GROUP).appliedIndex();
    for (NodeProcess node : cluster.runningNodes()) {
      step(
          node
              + " saved snapshots; its log starts at entry "
              + cluster.compactPast(node, GROUP, target));
    }

    NodeStatus back = restart(killed, target);
    require(back.installedIndex() >= target, killed.node + " was not sent a snapshot");
    step(killed.node + " caught up by snapshot, through entry " + back.installedIndex());
  }

  /** While a majority lives, Raft repairs whatever one log loses. Now only the files are left. */
  private void killEveryNode() throws IOException, InterruptedException {
    say("\n3. All three die.");
    load.awaitWrites(WRITES_BETWEEN_STEPS);
    cluster.killAll();
    step("kill -9 of every node, after " + load.acknowledged() + " acknowledged writes");
    cluster.start();
    load.awaitWrites(WRITES_BETWEEN_STEPS);
    step(
        "all restarted from their own files; "
            + cluster.leader(GROUP)
            + " leads, and writes go on");
  }

  /** A dead node, and an entry that was committed and in its log when it died. */
  private record Killed(NodeProcess node, long storedIndex) {}

  private Killed killLeader() throws InterruptedException {
    load.awaitWrites(WRITES_BETWEEN_STEPS);
    NodeProcess leader = cluster.leader(GROUP);
    NodeStatus status = cluster.status(leader, GROUP);
    leader.kill();
    step("kill -9 of " + leader + ", after " + load.acknowledged() + " acknowledged writes");
    load.awaitWrites(WRITES_BETWEEN_STEPS);
    step(cluster.leader(GROUP) + " leads, and writes go on");
    return new Killed(leader, Math.min(status.lastIndex(), status.appliedIndex()));
  }

  private NodeStatus restart(Killed killed, long target) throws IOException, InterruptedException {
    killed.node.start();
    long recovered = cluster.status(killed.node, GROUP).recoveredIndex();
    step(killed.node + " restarted with its log through entry " + recovered);
    require(
        recovered >= killed.storedIndex,
        killed.node + " lost entries: it had stored " + killed.storedIndex);
    require(recovered < target, killed.node + " has nothing to catch up with");
    return cluster.awaitStatus(
        killed.node, GROUP, "catch up", status -> status.appliedIndex() >= target);
  }

  private void check() throws InterruptedException {
    step("all " + load.checkOnEveryNode() + " acknowledged writes are on each of the three nodes");
  }
}
