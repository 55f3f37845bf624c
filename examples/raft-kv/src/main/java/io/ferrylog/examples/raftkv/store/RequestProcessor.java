package io.ferrylog.examples.raftkv.store;

import com.alipay.sofa.jraft.Closure;
import com.alipay.sofa.jraft.Node;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.closure.ReadIndexClosure;
import com.alipay.sofa.jraft.entity.Task;
import com.alipay.sofa.jraft.rpc.RpcContext;
import com.alipay.sofa.jraft.rpc.RpcProcessor;
import com.alipay.sofa.jraft.storage.LogStorage;
import java.util.Arrays;
import java.util.function.Supplier;

/** Answers clients, on the server that also carries Raft's own messages. */
final class RequestProcessor implements RpcProcessor<Request> {
  private final Node node;
  private final KvStateMachine data;
  private final LogStorage log;
  private final long recoveredIndex;
  private final long ownSnapshotIndex;

  /** Takes a node that has recovered, and has not yet heard from any other. */
  RequestProcessor(Node node, KvStateMachine data, LogStorage log) {
    this.node = node;
    this.data = data;
    this.log = log;
    this.ownSnapshotIndex = data.loadedSnapshotIndex();
    this.recoveredIndex = Math.max(log.getLastLogIndex(), ownSnapshotIndex);
  }

  @Override
  public String interest() {
    return Request.class.getName();
  }

  @Override
  public void handleRequest(RpcContext client, Request request) {
    String[] arguments = request.arguments;
    switch (request.verb) {
      case PUT -> put(arguments[0], arguments[1], client);
      case GET -> get(arguments, client);
      case SNAPSHOT -> node.snapshot(replyTo(client, Reply::of));
      case STATUS -> client.sendResponse(Reply.of(status().toFields()));
    }
  }

  /** Replies once a majority has the entry on disk and this node has applied it. */
  private void put(String key, String value, RpcContext client) {
    node.apply(new Task(KvStateMachine.encodePut(key, value), replyTo(client, Reply::of)));
  }

  /** Reads this node's own copy, once that includes all that the leader had committed. */
  private void get(String[] keys, RpcContext client) {
    Closure reply =
        replyTo(client, () -> Reply.of(Arrays.stream(keys).map(data::get).toArray(String[]::new)));
    node.readIndex(
        new byte[0],
        new ReadIndexClosure() {
          @Override
          public void run(Status status, long index, byte[] context) {
            reply.run(status);
          }
        });
  }

  private NodeStatus status() {
    long snapshotIndex = data.loadedSnapshotIndex();
    return new NodeStatus(
        node.isLeader(),
        log.getFirstLogIndex(),
        log.getLastLogIndex(),
        node.getLastAppliedLogIndex(),
        recoveredIndex,
        snapshotIndex == ownSnapshotIndex ? 0 : snapshotIndex);
  }

  private static Closure replyTo(RpcContext client, Supplier<Reply> success) {
    return status ->
        client.sendResponse(status.isOk() ? success.get() : Reply.refused(status.toString()));
  }
}
