package io.ferrylog.internal.stream;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a record of a log of streams is. Its first byte is the ordinal, plus one. */
public enum Kind {
  /** A {@link Front}. */
  FRONT(0),
  /** An {@link IndexChunk}. */
  INDEX(0),
  /** Creates a stream, or restates it: the numbers of {@link #BOUNDS}, and its name. */
  HEAD(3),
  /** Appends an entry: its index and payload. */
  ENTRY(1),
  /** A copy of an entry, which takes the original's place. */
  MOVED(1),
  /** Sets the first index, the next index and the count of cuts; drops the entries outside. */
  BOUNDS(3),
  /** Replaces the metadata. */
  METADATA(0),
  /** Ends a stream. */
  DELETE(0),
  /** Only inside an {@link IndexChunk}: a {@link Run}, after its first and its next index. */
  RUN(2);

  private static final List<Kind> ALL = List.of(values());

  /** How many numbers after the id a {@link Change} of this kind has. */
  final int numbers;

  Kind(int numbers) {
    this.numbers = numbers;
  }

  @SuppressWarnings("EnumOrdinal") // The stored logs among the tests pin the order.
  byte code() {
    return (byte) (ordinal() + 1);
  }

  /** Returns the kind of a record, or null if streams have none like it. */
  public static @Nullable Kind of(ByteBuffer record) {
    int code = record.hasRemaining() ? record.get(record.position()) : 0;
    return code >= 1 && code <= ALL.size() ? ALL.get(code - 1) : null;
  }
}
