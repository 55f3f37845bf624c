package io.ferrylog.internal.log;

import static io.ferrylog.internal.format.Frame.HEADER_BYTES;

import io.ferrylog.RecordEncoder;
import io.ferrylog.error.RecordTooLargeException;
import io.ferrylog.error.WalException;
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

/** Copies payloads into the ring as they are, and allocates nothing for a single record. */
final class PlainAppender extends Appender {
  PlainAppender(Health health, Frontiers frontiers, Ring ring, Admission admission) {
    super(health, frontiers, ring, admission);
  }

  @Override
  public long append(byte[] payload, int offset, int length) throws WalException {
    checkRange(payload, offset, length);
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

  @Override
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

  @Override
  public long append(ByteBuffer[] parts, long timeoutNanos) throws WalException {
    long length = remaining(parts);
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

  @Override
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

  @Override
  public long[] appendAll(List<ByteBuffer> payloads, boolean withEnd, long timeoutNanos)
      throws WalException {
    ByteBuffer[] batch = payloads.toArray(new ByteBuffer[0]);
    long[] lsns = new long[batch.length + (withEnd ? 1 : 0)];
    for (int i = 0; i < batch.length; i++) {
      lsns[i] = batch[i].remaining(); // Each length is read once, and kept until its LSN is known.
    }
    int bytes = admission.batchBytes(lsns, batch.length);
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
    if (withEnd) {
      lsns[batch.length] = lsns[0] + bytes;
    }
    return lsns;
  }

  @Override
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
    int bytes = admission.batchBytes(lsns, lsns.length);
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

  @Override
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

  @Override
  int maxFrameBytes(int length) throws RecordTooLargeException {
    return admission.frameBytes(length);
  }
}
