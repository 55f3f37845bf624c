package io.ferrylog.internal.log;

import static io.ferrylog.internal.format.Frame.HEADER_BYTES;

import io.ferrylog.RecordEncoder;
import io.ferrylog.error.RecordTooLargeException;
import io.ferrylog.error.WalException;
import io.ferrylog.error.WalFailedException;
import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.format.Frame;
import io.ferrylog.internal.frontier.Frontiers;
import io.ferrylog.internal.frontier.Slot;
import io.ferrylog.internal.runtime.Health;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The ways to append. Each checks all that it can before it reserves, because a reservation cannot
 * be taken back: it is released, or else abandoned, which fails the log.
 *
 * <p>Any call can throw a {@link StackOverflowError}. So between getting a slot and releasing it,
 * every call is inside a {@code try} whose handler abandons the slot before it makes a call itself.
 *
 * <p>An append that has a timeout returns 0, or no LSNs, if there was no room in time. So it does
 * on an interrupt, and keeps the flag.
 */
public final class Appender {
  /** In place of a timeout: wait for the ring, and throw if the log or the disk is full. */
  public static final long UNTIMED = -1;

  private static final long NO_LSN = 0;

  private final Health health;
  private final Frontiers frontiers;
  private final Ring ring;
  private final Admission admission;

  Appender(Health health, Frontiers frontiers, Ring ring, Admission admission) {
    this.health = health;
    this.frontiers = frontiers;
    this.ring = ring;
    this.admission = admission;
  }

  public long append(byte[] payload, int offset, int length) throws WalException {
    if ((offset | length) < 0 || length > payload.length - offset) {
      throw new IllegalArgumentException(
          "Offset "
              + offset
              + " and length "
              + length
              + " do not fit an array of "
              + payload.length);
    }
    int bytes = admission.frameBytes(length);
    Slot slot = admission.reserve(bytes);
    long lsn;
    try {
      lsn = slot.lsn();
      slot.put(payload, offset, length, 0);
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + bytes);
    return lsn;
  }

  public long append(ByteBuffer payload, long timeoutNanos) throws WalException {
    int offset = payload.position();
    int length = payload.remaining();
    int bytes = admission.frameBytes(length);
    Slot slot = admission.reserve(bytes, timeoutNanos);
    if (slot == null) {
      return NO_LSN;
    }
    long lsn;
    try {
      lsn = slot.lsn();
      slot.put(payload, offset, length, 0);
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + bytes);
    return lsn;
  }

  /** As with a timeout of 0, but it refuses a record that would have to wait for the writer. */
  public long appendAtOnce(ByteBuffer payload) throws WalException {
    int length = payload.remaining();
    if (admission.frameBytes(length) > ring.halfBytes()) {
      throw new RecordTooLargeException(
          "A record of "
              + length
              + " bytes cannot be appended without waiting, since it is over half of bufferBytes, "
              + ring.capacityBytes()
              + ". Give tryAppend a timeout, or raise bufferBytes");
    }
    return append(payload, 0);
  }

  public long append(ByteBuffer[] parts, long timeoutNanos) throws WalException {
    long length = 0;
    for (ByteBuffer part : parts) {
      length += part.remaining();
    }
    int bytes = admission.frameBytes(length);
    Slot slot = admission.reserve(bytes, timeoutNanos);
    if (slot == null) {
      return NO_LSN;
    }
    long lsn;
    try {
      lsn = slot.lsn();
      slot.put(parts, (int) length);
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + bytes);
    return lsn;
  }

  public <T extends @Nullable Object> long append(
      T value, int length, RecordEncoder<T> encoder, long timeoutNanos) throws WalException {
    Objects.requireNonNull(encoder, "encoder");
    int bytes = admission.frameBytes(checkLength(length));
    ByteBuffer own = ring.fitsInPlace(length) ? null : ByteBuffer.allocate(length);
    Slot slot = admission.reserve(bytes, timeoutNanos);
    if (slot == null) {
      return NO_LSN;
    }
    long lsn;
    Throwable thrown;
    try {
      lsn = slot.lsn();
      thrown = Encoding.one(slot, encoder, value, length, own);
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + bytes);
    Encoding.<RuntimeException>passOn(thrown);
    return lsn;
  }

  public long[] appendAll(List<ByteBuffer> payloads, long timeoutNanos) throws WalException {
    ByteBuffer[] batch = payloads.toArray(new ByteBuffer[0]);
    long[] lsns = new long[batch.length];
    for (int i = 0; i < batch.length; i++) {
      lsns[i] = batch[i].remaining(); // Each length is read once, and kept until its LSN is known.
    }
    int bytes = admission.batchBytes(lsns);
    Slot slot = bytes == 0 ? null : admission.reserve(bytes, timeoutNanos);
    if (slot == null) {
      return new long[0];
    }
    try {
      for (int i = 0; i < batch.length; i++) {
        int length = (int) lsns[i];
        lsns[i] = slot.lsn();
        slot.put(batch[i], batch[i].position(), length, Frame.flagsInBatch(i, batch.length));
      }
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsns[0] + bytes);
    return lsns;
  }

  public <T extends @Nullable Object> long[] appendAll(
      List<? extends T> values,
      ToIntFunction<? super T> lengthOf,
      RecordEncoder<T> encoder,
      long timeoutNanos)
      throws WalException {
    Objects.requireNonNull(encoder, "encoder");
    List<T> batch = new ArrayList<>(values);
    long[] lsns = new long[batch.size()];
    boolean allFit = true;
    for (int i = 0; i < lsns.length; i++) {
      int length = checkLength(lengthOf.applyAsInt(batch.get(i)));
      lsns[i] = length;
      allFit &= ring.fitsInPlace(length);
    }
    int bytes = admission.batchBytes(lsns);
    ByteBuffer[] own = allFit && Slot.canTakeBack(bytes, ring) ? null : allocate(lsns);
    Slot slot = bytes == 0 ? null : admission.reserve(bytes, timeoutNanos);
    if (slot == null) {
      return new long[0];
    }
    Throwable thrown;
    try {
      thrown = Encoding.all(slot, encoder, batch, lsns, own);
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsns[0] + bytes);
    Encoding.<RuntimeException>passOn(thrown);
    return lsns;
  }

  private static ByteBuffer[] allocate(long[] lengths) {
    ByteBuffer[] buffers = new ByteBuffer[lengths.length];
    for (int i = 0; i < lengths.length; i++) {
      buffers[i] = ByteBuffer.allocate((int) lengths[i]);
    }
    return buffers;
  }

  private static int checkLength(int length) {
    if (length < 0) {
      throw new IllegalArgumentException("A record's length cannot be " + length);
    }
    return length;
  }

  /** Appends a frame that readers pass over, if that needs no wait, and asks for its force. */
  void tryAppendSkip() throws WalException {
    Slot slot = frontiers.tryReserve(HEADER_BYTES, false);
    if (slot == null) {
      return;
    }
    long lsn;
    try {
      lsn = slot.lsn();
      slot.skipAll();
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + HEADER_BYTES);
    frontiers.requestForce(lsn + HEADER_BYTES);
  }

  private WalFailedException fail(Throwable cause) {
    health.fail(cause);
    return health.failure();
  }
}
