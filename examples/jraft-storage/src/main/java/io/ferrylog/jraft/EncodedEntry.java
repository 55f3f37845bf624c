package io.ferrylog.jraft;

/** A Raft entry as the node's codec wrote it, and what a store must know without decoding it. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared or hashed.
record EncodedEntry(long index, boolean isConfiguration, byte[] bytes) {}
