package io.ferrylog.internal.stream;

import java.nio.ByteBuffer;

/** A change as the application asks for it, checked as far as that needs no stream. */
public record Edit(Edit.Verb verb, String name, long index, ByteBuffer data) {
  /** What is asked for. */
  public enum Verb {
    APPEND,
    TRUNCATE_BEFORE,
    TRUNCATE_FROM,
    RESET,
    SET_METADATA,
    DELETE
  }

  public static Edit append(String name, ByteBuffer payload) {
    return new Edit(Verb.APPEND, name, 0, payload.duplicate());
  }

  public static Edit setMetadata(String name, ByteBuffer value) {
    Rules.checkMetadata(value);
    return new Edit(Verb.SET_METADATA, name, 0, Buffers.copyOf(value));
  }

  public static Edit delete(String name) {
    return new Edit(Verb.DELETE, name, 0, ByteBuffer.allocate(0));
  }

  /** Returns a truncation or a reset. */
  public static Edit of(Verb verb, String name, long index) {
    Rules.checkIndex(index);
    return new Edit(verb, name, index, ByteBuffer.allocate(0));
  }

  /** Returns more than it can take in the log, with the head of a new stream. */
  long maxStoredBytes() {
    return data.remaining() + 3L * name.length() + 128;
  }
}
