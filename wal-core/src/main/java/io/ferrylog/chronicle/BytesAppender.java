package io.ferrylog.chronicle;

import io.ferrylog.RecordEncoder;
import io.ferrylog.Wal;
import io.ferrylog.error.RecordTooLargeException;
import io.ferrylog.error.WalException;
import java.nio.ByteBuffer;
import java.util.Objects;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.BytesStore;
import net.openhft.chronicle.bytes.WriteBytesMarshallable;
import org.jspecify.annotations.Nullable;

/**
 * Appends to a log from Chronicle's types. Any thread may call any method. Make one for a log and
 * keep it: after a thread's first appends, a record costs no allocation.
 *
 * <p>A record is not yet durable when its append returns: give its LSN to {@link Wal#sync(long)}. A
 * failure leaves what {@link Wal} says of its own appends. A record over 64 KiB, or over a quarter
 * of the log buffer, is built on the heap and copied.
 */
public final class BytesAppender {
  private final Wal wal;
  private final ThreadLocal<Bridge> bridges = ThreadLocal.withInitial(Bridge::new);

  /**
   * Makes an appender, which needs no closing.
   *
   * @param wal the log, which the caller still closes
   * @throws IllegalStateException if a JVM flag that Chronicle needs is missing; the message names
   *     it
   */
  public BytesAppender(Wal wal) {
    ChronicleFlags.check();
    this.wal = Objects.requireNonNull(wal, "wal");
  }

  /**
   * Appends the bytes that remain to be read, which must not change during the call. They are not
   * yet durable on return.
   *
   * @param payload the record's bytes, such as a {@link Bytes}; its positions are left alone
   * @return the record's LSN
   * @throws WalException if the record is too large, or the log is full, closed or has failed
   */
  public long append(BytesStore<?, ?> payload) throws WalException {
    long length = payload.readRemaining();
    if (length > Integer.MAX_VALUE) {
      throw new RecordTooLargeException("A record of " + length + " bytes is over maxRecordBytes");
    }
    return wal.append(payload, (int) length, idleBridge().copier);
  }

  /**
   * Appends a record that an encoder writes straight into the log buffer. It is not yet durable on
   * return. What the encoder throws is passed on, and nothing is appended.
   *
   * @param <T> the type of the value
   * @param value what the encoder gets
   * @param length exactly how many bytes the encoder will write or skip
   * @param encoder writes them, on this thread
   * @return the record's LSN
   * @throws IllegalStateException if the encoder writes fewer; nothing is appended
   * @throws WalException if the record is too large, or the log is full, closed or has failed
   */
  public <T extends @Nullable Object> long append(T value, int length, BytesEncoder<T> encoder)
      throws WalException {
    Objects.requireNonNull(encoder, "encoder");
    Bridge bridge = idleBridge();
    try {
      return wal.append(value, length, bridge.to(encoder));
    } finally {
      bridge.encoder = null;
    }
  }

  /**
   * Appends an object of known size, which writes itself straight into the log buffer as a {@link
   * BytesEncoder} does. It is not yet durable on return. What the object throws is passed on, and
   * nothing is appended.
   *
   * @param value the object, such as a {@code BytesMarshallable}
   * @param length exactly how many bytes it will write
   * @return the record's LSN
   * @throws IllegalStateException if it writes fewer; nothing is appended
   * @throws WalException if the record is too large, or the log is full, closed or has failed
   */
  public long appendMarshallable(WriteBytesMarshallable value, int length) throws WalException {
    Objects.requireNonNull(value, "value");
    return append(value, length, (object, target, lsn) -> object.writeMarshallable(target));
  }

  /**
   * Appends an object of unknown size. The log must know a record's size before it makes room, so
   * this costs one copy, from a buffer that each thread keeps. It is not yet durable on return.
   * What the object throws is passed on, and nothing is appended.
   *
   * @param value the object, such as a {@code BytesMarshallable}
   * @return the record's LSN
   * @throws WalException if the record is too large, or the log is full, closed or has failed
   */
  public long appendMarshallable(WriteBytesMarshallable value) throws WalException {
    Bridge bridge = idleBridge();
    Bytes<byte[]> scratch = bridge.takeScratch();
    value.writeMarshallable(scratch);
    long lsn =
        wal.append(
            Objects.requireNonNull(scratch.underlyingObject()), 0, (int) scratch.writePosition());
    bridge.giveBack(scratch);
    return lsn;
  }

  private Bridge idleBridge() {
    Bridge bridge = bridges.get();
    if (bridge.encoder != null) {
      throw new IllegalStateException("An encoder must not call the log");
    }
    return bridge;
  }

  /** One thread's way from the log's encoder to Chronicle's, kept so that an append makes none. */
  private static final class Bridge implements RecordEncoder<Object> {
    private static final int MAX_KEPT_SCRATCH_BYTES = 1 << 20;

    private final Window window = new Window();
    private final RecordEncoder<BytesStore<?, ?>> copier = this::copy;
    private @Nullable BytesEncoder<Object> encoder;
    private @Nullable Bytes<byte[]> idleScratch;

    @SuppressWarnings("unchecked") // The log hands back the value that came with this encoder.
    <T extends @Nullable Object> RecordEncoder<T> to(BytesEncoder<T> next) {
      encoder = (BytesEncoder<Object>) next;
      return (RecordEncoder<T>) this;
    }

    @Override
    public void encode(Object value, ByteBuffer target, long lsn) {
      try {
        Bytes<?> bytes = window.openToWrite(target);
        // Skipped bytes would otherwise carry those of an older record.
        bytes.bytesStore().zeroOut(0, target.remaining());
        Objects.requireNonNull(encoder).encode(value, bytes, lsn);
        window.finish(target);
      } finally {
        window.shut();
      }
    }

    private void copy(BytesStore<?, ?> source, ByteBuffer target, long unusedLsn) {
      int length = target.remaining();
      if (target.isDirect()) {
        window.openToWrite(target).write(source, source.readPosition(), (long) length);
        window.finish(target);
      } else {
        int offset = target.arrayOffset() + target.position();
        long copied = source.read(source.readPosition(), target.array(), offset, length);
        target.position(target.position() + (int) copied);
      }
    }

    /** Returns zeroed bytes. After a failure they are not given back, so no stale ones are used. */
    Bytes<byte[]> takeScratch() {
      Bytes<byte[]> scratch = idleScratch != null ? idleScratch : Bytes.allocateElasticOnHeap();
      idleScratch = null;
      return scratch;
    }

    void giveBack(Bytes<byte[]> scratch) {
      if (scratch.realCapacity() <= MAX_KEPT_SCRATCH_BYTES) {
        scratch.zeroOut(0, scratch.writePosition());
        idleScratch = scratch.clear();
      }
    }
  }
}
