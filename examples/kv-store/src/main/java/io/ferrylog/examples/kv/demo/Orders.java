package io.ferrylog.examples.kv.demo;

import io.ferrylog.examples.kv.Change;
import io.ferrylog.examples.kv.KvStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What the demo writes, and how it is checked. Each client places orders 1, 2, 3 and so on. One
 * commit adds an order under a key of its own, and raises the client's count of orders.
 */
final class Orders {
  static final int CLIENTS = 64;

  private Orders() {}

  static void place(KvStore store, int client, long order) throws IOException {
    store.write(
        Change.put(orderKey(client, order), ticket(client, order)),
        Change.put(countKey(client), Long.toString(order)));
  }

  /** Returns one line for each commit of a client that is lost, damaged or there only in part. */
  static List<String> audit(KvStore store, int client, long acknowledged) {
    List<String> faults = new ArrayList<>();
    long count = store.get(countKey(client)).map(Long::parseLong).orElse(0L);
    if (count < acknowledged) {
      faults.add(countKey(client) + " is " + count + ", but " + acknowledged + " was acknowledged");
    }
    // The commit that was under way at the kill may have survived too, but only whole.
    long last = Math.max(count, acknowledged);
    for (long order = 1; order <= last; order++) {
      if (!store.get(orderKey(client, order)).equals(Optional.of(ticket(client, order)))) {
        faults.add(orderKey(client, order) + " is lost or wrong");
      }
    }
    if (store.get(orderKey(client, last + 1)).isPresent()) {
      faults.add(orderKey(client, last + 1) + " survived without the rest of its commit");
    }
    return faults;
  }

  static String orderKey(int client, long order) {
    return "client/" + client + "/order/" + order;
  }

  static String countKey(int client) {
    return "client/" + client + "/count";
  }

  private static String ticket(int client, long order) {
    return "ferry ticket " + order + " for client " + client;
  }
}
