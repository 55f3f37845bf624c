package io.ferrylog.crash;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** What the workload tells the harness. It goes through a pipe, which no crash can take back. */
record Event(Kind kind, long lsn, long recordId) {
  enum Kind {
    OPENING,
    OPENED,
    /** The record got this LSN. */
    APPENDED,
    /** {@code awaitPublished} returned for this LSN. */
    PUBLISHED,
    /** A sync returned for this LSN. */
    DURABLE,
    /** {@code truncateBefore} is about to be called. */
    TRUNCATING,
    TRUNCATED,
    /** The log has changed how it writes. */
    SWITCHED
  }

  Event(Kind kind, long lsn) {
    this(kind, lsn, 0);
  }

  static Event read(DataInput in) throws IOException {
    return new Event(Kind.values()[in.readByte()], in.readLong(), in.readLong());
  }

  @SuppressWarnings("EnumOrdinal") // Both ends of the pipe run the same classes.
  void write(DataOutput out) throws IOException {
    out.writeByte(kind.ordinal());
    out.writeLong(lsn);
    out.writeLong(recordId);
  }
}
