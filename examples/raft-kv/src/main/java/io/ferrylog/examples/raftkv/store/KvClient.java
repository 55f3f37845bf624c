package io.ferrylog.examples.raftkv.store;

import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.error.RemotingException;
import com.alipay.sofa.jraft.option.RpcOptions;
import com.alipay.sofa.jraft.rpc.RpcClient;
import com.alipay.sofa.jraft.util.RpcFactoryHelper;
import io.ferrylog.examples.raftkv.store.Request.Verb;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Calls nodes, from any number of threads. An {@link IOException} means that the node refused or
 * did not answer, and then a put may or may not take effect.
 */
public final class KvClient implements AutoCloseable {
  private static final long TIMEOUT_MILLIS = 5000;

  private final RpcClient rpc;
  private final int group;

  /** Creates a client of group 0. */
  public KvClient() {
    this(RpcFactoryHelper.rpcFactory().createRpcClient(), 0);
    RpcOptions options = new RpcOptions();
    // Otherwise a thread goes on dialling the port of a node that was killed.
    options.setEnableBoltReconnect(false);
    rpc.init(options);
  }

  private KvClient(RpcClient rpc, int group) {
    this.rpc = rpc;
    this.group = group;
  }

  /** Returns a client of another group, which shares this one's connections and closes with it. */
  public KvClient inGroup(int number) {
    return new KvClient(rpc, number);
  }

  /** Returns once the write is acknowledged. */
  public void put(PeerId leader, String key, String value)
      throws IOException, InterruptedException {
    call(leader, new Request(group, Verb.PUT, key, value));
  }

  /** Returns the keys' values in that node's copy, which includes every acknowledged write. */
  public List<@Nullable String> get(PeerId node, List<String> keys)
      throws IOException, InterruptedException {
    return Arrays.asList(call(node, new Request(group, Verb.GET, keys.toArray(String[]::new))));
  }

  /** Has the node save a snapshot. It then drops the log that the one before covers. */
  public void snapshot(PeerId node) throws IOException, InterruptedException {
    call(node, new Request(group, Verb.SNAPSHOT));
  }

  public NodeStatus status(PeerId node) throws IOException, InterruptedException {
    return NodeStatus.fromFields(call(node, new Request(group, Verb.STATUS)));
  }

  public Terms terms(PeerId node) throws IOException, InterruptedException {
    return Terms.fromFields(call(node, new Request(group, Verb.TERMS)));
  }

  private String[] call(PeerId node, Request request) throws IOException, InterruptedException {
    Reply reply;
    try {
      reply = (Reply) rpc.invokeSync(node.getEndpoint(), request, TIMEOUT_MILLIS);
    } catch (RemotingException e) {
      throw new IOException(node + " did not answer " + request.verb, e);
    }
    if (reply.refusal != null) {
      throw new IOException(node + " refused " + request.verb + ": " + reply.refusal);
    }
    return reply.results;
  }

  @Override
  public void close() {
    rpc.shutdown();
  }
}
