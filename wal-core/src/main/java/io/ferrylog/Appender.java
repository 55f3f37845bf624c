package io.ferrylog;

import static io.ferrylog.internal.format.Frame.HEADER_BYTES;

import io.ferrylog.error.RecordTooLargeException;
import io.ferrylog.error.WalException;
import io.ferrylog.error.WalFailedException;
import io.ferrylog.internal.buffer.Reservation;
import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.format.Frame;
import io.ferrylog.internal.support.Failure;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ways to append. Each checks all that it can before it reserves, because a reservation cannot
 * be taken back: it is published, or else abandoned, which fails the log.
 */
final class Appender {
  /** Leaves room for the headers of a batch whose payloads are at the limit. */
  private static final long MAX_BATCH_FRAME_BYTES = 2L * Frame.MAX_PAYLOAD_BYTES;

  private final Admission admission;
  private final Failure failure;
  private final Ring ring;
  private final WalOptions options;
  private final int maxPayloadBytes;

  Appender(Engine engine) {
    this.admission = new Admission(engine);
    this.failure = engine.context.failure();
    this.ring = engine.ring;
    this.options = engine.options;
    this.maxPayloadBytes =
        (int) Math.min(options.maxRecordBytes(), options.maxLogBytes() - HEADER_BYTES);
  }

  long append(byte[] payload, int offset, int length) throws WalException {
    if ((offset | length) < 0 || length > payload.length - offset) {
      throw new IllegalArgumentException(
          "Offset "
              + offset
              + " and length "
              + length
              + " do not fit an array of "
              + payload.length);
    }
    Reservation reservation = admission.reserve(frameBytes(length));
    try {
      reservation.put(payload, offset, length);
    } catch (Throwable e) {
      reservation.abandonedFor = e;
      throw failure.fail(e);
    }
    return reservation.publish();
  }

  long append(ByteBuffer payload) throws WalException {
    int offset = payload.position();
    int length = payload.remaining();
    return fill(admission.reserve(frameBytes(length)), payload, offset, length, 0);
  }

  long tryAppend(ByteBuffer payload) throws WalException {
    int offset = payload.position();
    int length = payload.remaining();
    int bytes = frameBytes(length);
    if (!Reservation.fitsAtOnce(ring, bytes)) {
      throw new RecordTooLargeException(
          "A record of "
              + length
              + " bytes cannot be appended without waiting, since it is over half of bufferBytes, "
              + ring.capacityBytes()
              + ". Give tryAppend a timeout, or raise bufferBytes");
    }
    Reservation reservation = admission.tryReserve(bytes);
    return reservation == null ? Wal.NO_LSN : fill(reservation, payload, offset, length, 0);
  }

  long tryAppend(ByteBuffer payload, long timeoutNanos) throws WalException, InterruptedException {
    int offset = payload.position();
    int length = payload.remaining();
    Reservation reservation = admission.tryReserve(frameBytes(length), timeoutNanos);
    return reservation == null ? Wal.NO_LSN : fill(reservation, payload, offset, length, 0);
  }

  private long fill(Reservation reservation, ByteBuffer payload, int offset, int length, int flags)
      throws WalFailedException {
    try {
      reservation.put(payload, offset, length, flags);
    } catch (Throwable e) {
      reservation.abandonedFor = e;
      throw failure.fail(e);
    }
    return reservation.publish();
  }

  long[] appendAll(List<ByteBuffer> payloads) throws WalException {
    ByteBuffer[] batch = payloads.toArray(new ByteBuffer[0]);
    long[] lsns = new long[batch.length];
    long payloadBytes = 0;
    for (int i = 0; i < batch.length; i++) {
      lsns[i] = batch[i].remaining(); // Each length is read once, and kept until its LSN is known.
      payloadBytes += lsns[i];
    }
    long bytes = payloadBytes + (long) HEADER_BYTES * batch.length;
    checkBatch(batch.length, payloadBytes, bytes);
    if (batch.length == 0) {
      return lsns;
    }
    Reservation reservation = admission.reserve((int) bytes);
    try {
      for (int i = 0; i < batch.length; i++) {
        int length = (int) lsns[i];
        lsns[i] = reservation.lsn();
        int flags = i + 1 < batch.length ? Frame.BATCH_CONTINUES : 0;
        reservation.put(batch[i], batch[i].position(), length, flags);
      }
    } catch (Throwable e) {
      reservation.abandonedFor = e;
      throw failure.fail(e);
    }
    reservation.publish();
    return lsns;
  }

  <T extends @Nullable Object> long append(T value, int length, RecordEncoder<T> encoder)
      throws WalException {
    Objects.requireNonNull(encoder, "encoder");
    if (length < 0) {
      throw new IllegalArgumentException("A record's length cannot be " + length);
    }
    int bytes = frameBytes(length);
    if (!Reservation.fitsInPlace(ring, length)) {
      return encodeInScratch(value, new byte[length], encoder);
    }
    Reservation reservation = admission.reserve(bytes);
    ByteBuffer target;
    try {
      target = reservation.openFrame(length);
    } catch (Throwable e) {
      reservation.abandonedFor = e;
      throw failure.fail(e);
    }
    try {
      encode(reservation, value, target, encoder);
    } catch (Throwable e) {
      closeInPlace(reservation, length, false);
      throw e;
    }
    return closeInPlace(reservation, length, true);
  }

  private long closeInPlace(Reservation reservation, int length, boolean encoded)
      throws WalFailedException {
    try {
      if (encoded) {
        reservation.closeFrame(length, 0);
      } else {
        reservation.skipFrame(length);
      }
    } catch (Throwable e) {
      reservation.abandonedFor = e;
      throw failure.fail(e);
    }
    return reservation.publish();
  }

  private <T extends @Nullable Object> long encodeInScratch(
      T value, byte[] scratch, RecordEncoder<T> encoder) throws WalException {
    int length = scratch.length;
    Reservation reservation = admission.reserve(HEADER_BYTES + length);
    try {
      encode(reservation, value, ByteBuffer.wrap(scratch), encoder);
    } catch (Throwable e) {
      Arrays.fill(scratch, (byte) 0);
      fill(reservation, ByteBuffer.wrap(scratch), 0, length, Frame.SKIP);
      throw e;
    }
    return fill(reservation, ByteBuffer.wrap(scratch), 0, length, 0);
  }

  /** A record that is filled in part would carry the bytes of an older one. */
  private static <T extends @Nullable Object> void encode(
      Reservation reservation, T value, ByteBuffer target, RecordEncoder<T> encoder) {
    int startOffset = target.position();
    int endOffset = target.limit();
    reservation.setEncoding(true);
    try {
      encoder.encode(value, target, reservation.lsn());
    } finally {
      reservation.setEncoding(false);
    }
    if (target.position() != endOffset) {
      throw new IllegalStateException(
          "A RecordEncoder must advance its buffer's position by the record's length, "
              + (endOffset - startOffset)
              + ", but this one moved it by "
              + (target.position() - startOffset)
              + ". The record was not appended");
    }
  }

  private int frameBytes(int length) throws RecordTooLargeException {
    if (length > maxPayloadBytes) {
      throw tooLarge("A record", length);
    }
    return HEADER_BYTES + length;
  }

  private void checkBatch(int records, long payloadBytes, long frameBytes)
      throws RecordTooLargeException {
    if (payloadBytes > options.maxRecordBytes() || frameBytes > options.maxLogBytes()) {
      throw tooLarge("A batch", payloadBytes);
    }
    if (frameBytes > MAX_BATCH_FRAME_BYTES) {
      throw new RecordTooLargeException(
          "A batch of "
              + records
              + " records takes "
              + frameBytes
              + " bytes with their headers, over the limit of "
              + MAX_BATCH_FRAME_BYTES
              + ". Split it");
    }
  }

  private RecordTooLargeException tooLarge(String what, long bytes) {
    String limit =
        bytes > options.maxRecordBytes()
            ? "is over maxRecordBytes, " + options.maxRecordBytes()
            : "can never fit in maxLogBytes, " + options.maxLogBytes();
    return new RecordTooLargeException(what + " of " + bytes + " bytes " + limit);
  }
}
