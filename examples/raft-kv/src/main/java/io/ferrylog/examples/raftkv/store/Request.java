package io.ferrylog.examples.raftkv.store;

import java.io.Serializable;

/** What a client asks of a node. Not a record, because the RPC's serializer assigns the fields. */
final class Request implements Serializable {
  private static final long serialVersionUID = 1;

  enum Verb {
    /** Takes a key and a value. Only the leader accepts it. */
    PUT,
    /** Takes keys, and returns the value of each from the node's own copy, or null. */
    GET,
    /** Makes the node save a snapshot. */
    SNAPSHOT,
    /** Returns the fields of a {@link NodeStatus}. */
    STATUS,
    /** Returns the fields of {@link Terms}. */
    TERMS
  }

  final int group;
  final Verb verb;
  final String[] arguments;

  Request(int group, Verb verb, String... arguments) {
    this.group = group;
    this.verb = verb;
    this.arguments = arguments;
  }
}
