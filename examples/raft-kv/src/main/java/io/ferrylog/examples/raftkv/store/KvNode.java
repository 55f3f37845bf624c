package io.ferrylog.examples.raftkv.store;

import com.alipay.sofa.jraft.JRaftUtils;
import com.alipay.sofa.jraft.Node;
import com.alipay.sofa.jraft.RaftGroupService;
import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.core.DefaultJRaftServiceFactory;
import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.option.NodeOptions;
import com.alipay.sofa.jraft.option.RaftOptions;
import com.alipay.sofa.jraft.rpc.RpcServer;
import com.alipay.sofa.jraft.storage.LogStorage;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** One member of the cluster: a JRaft node, its state machine and its RPC server. */
public final class KvNode {
  private static final int ELECTION_TIMEOUT_MILLIS = 2000;

  private final RaftGroupService service;

  /** Recovers the node from its directory, and starts to serve. */
  public KvNode(Storage storage, Path directory, PeerId self, Configuration members)
      throws IOException {
    Files.createDirectories(directory);
    KvStateMachine data = new KvStateMachine();
    NodeOptions options = new NodeOptions();
    options.setFsm(data);
    options.setInitialConf(members);
    options.setRaftOptions(Storage.raftOptions());
    options.setElectionTimeoutMs(ELECTION_TIMEOUT_MILLIS);
    options.setLogUri(directory.resolve("log").toString());
    options.setRaftMetaUri(directory.resolve("meta").toString());
    options.setSnapshotUri(directory.resolve("snapshots").toString());

    // An application would pass storage.serviceFactory() itself. This one reports on its log.
    LogStorage log =
        storage.serviceFactory().createLogStorage(options.getLogUri(), options.getRaftOptions());
    options.setServiceFactory(
        new DefaultJRaftServiceFactory() {
          @Override
          public LogStorage createLogStorage(String uri, RaftOptions raftOptions) {
            return log;
          }
        });

    RpcServer server = Loopback.raftServer(self);
    service = new RaftGroupService("kv", self, options, server);
    Node node = service.start(/* startRpcServer= */ false);
    server.registerProcessor(new RequestProcessor(node, data, log));
    server.init(null);
  }

  /** Shuts the node down in good order. */
  public void stop() throws InterruptedException {
    service.shutdown();
    service.join();
  }

  /**
   * Runs a node until standard input ends, as it does when the parent process dies in any way. The
   * arguments are the storage, the directory, the node's address, and all addresses with commas.
   */
  public static void main(String[] args) {
    try {
      new KvNode(
          Storage.valueOf(args[0]),
          Path.of(args[1]),
          JRaftUtils.getPeerId(args[2]),
          JRaftUtils.getConfiguration(args[3]));
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException | RuntimeException | Error e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }
}
