package io.ferrylog.examples.raftkv.store;

import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.rpc.ProtobufMsgFactory;
import com.alipay.sofa.jraft.rpc.RaftRpcServerFactory;
import com.alipay.sofa.jraft.rpc.RpcServer;
import com.alipay.sofa.jraft.rpc.impl.BoltRpcServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;

/** Addresses and servers that only this machine can reach. JRaft's RPC authenticates nobody. */
public final class Loopback {
  private static final String ADDRESS = "127.0.0.1";

  private Loopback() {}

  /** Returns that many different peers, on ports that are free now. */
  public static List<PeerId> freePeers(int count) throws IOException {
    List<ServerSocket> sockets = new ArrayList<>();
    try {
      while (sockets.size() < count) {
        sockets.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
      }
      return sockets.stream().map(socket -> new PeerId(ADDRESS, socket.getLocalPort())).toList();
    } finally {
      for (ServerSocket socket : sockets) {
        socket.close();
      }
    }
  }

  /**
   * Returns JRaft's own server, not yet started. {@link RaftRpcServerFactory#createRaftRpcServer}
   * would ignore the peer's address and listen on every interface.
   */
  static RpcServer raftServer(PeerId self) {
    if (!self.getIp().equals(ADDRESS)) {
      throw new IllegalArgumentException("A node listens on " + ADDRESS + " only, not on " + self);
    }
    ProtobufMsgFactory.load();
    RpcServer server =
        new BoltRpcServer(
            new com.alipay.remoting.rpc.RpcServer(
                ADDRESS, self.getPort(), /* manageConnection= */ true));
    RaftRpcServerFactory.addRaftRequestProcessors(server);
    return server;
  }
}
