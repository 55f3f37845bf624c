package io.ferrylog.examples.raftkv.store;

import com.alipay.sofa.jraft.Closure;
import com.alipay.sofa.jraft.rpc.RpcContext;
import com.alipay.sofa.jraft.rpc.RpcProcessor;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** Answers clients, on the server that also carries Raft's own messages. */
final class RequestProcessor implements RpcProcessor<Request> {
  private final List<Replica> replicas;

  /** Takes the replica of each group, in the order of their numbers. */
  RequestProcessor(List<Replica> replicas) {
    this.replicas = replicas;
  }

  @Override
  public String interest() {
    return Request.class.getName();
  }

  @Override
  public void handleRequest(RpcContext client, Request request) {
    if (request.group < 0 || request.group >= replicas.size()) {
      client.sendResponse(Reply.refused("There is no group " + request.group));
      return;
    }
    Replica replica = replicas.get(request.group);
    String[] arguments = request.arguments;
    switch (request.verb) {
      case PUT -> replica.put(arguments[0], arguments[1], replyTo(client, Reply::of));
      case GET -> replica.catchUp(replyTo(client, () -> values(replica, arguments)));
      case SNAPSHOT -> replica.snapshot(replyTo(client, Reply::of));
      case STATUS -> client.sendResponse(Reply.of(replica.status().toFields()));
      case TERMS -> client.sendResponse(Reply.of(replica.terms().toFields()));
    }
  }

  private static Reply values(Replica replica, String[] keys) {
    return Reply.of(Arrays.stream(keys).map(replica::get).toArray(String[]::new));
  }

  private static Closure replyTo(RpcContext client, Supplier<Reply> success) {
    return status ->
        client.sendResponse(status.isOk() ? success.get() : Reply.refused(status.toString()));
  }
}
