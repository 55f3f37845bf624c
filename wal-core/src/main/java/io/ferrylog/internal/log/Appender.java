package io.ferrylog.internal.log;

import static io.ferrylog.internal.format.Frame.HEADER_BYTES;

import io.ferrylog.RecordEncoder;
import io.ferrylog.error.RecordTooLargeException;
import io.ferrylog.error.WalException;
import io.ferrylog.error.WalFailedException;
import io.ferrylog.error.WalFullException;
import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.Frame;
import io.ferrylog.internal.frontier.Frontiers;
import io.ferrylog.internal.frontier.Line;
import io.ferrylog.internal.frontier.Slot;
import io.ferrylog.internal.runtime.LogContext;
import io.ferrylog.internal.store.SegmentStore;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ways to append. Each checks all that it can before it reserves, because a reservation cannot
 * be taken back: it is released, or else abandoned, which fails the log.
 *
 * <p>Any call can throw a {@link StackOverflowError}. So between getting a slot and releasing it,
 * every call is inside a {@code try} whose handler abandons the slot before it makes a call itself.
 */
public final class Appender {
  /** Leaves room for the headers of a batch whose payloads are at the limit. */
  private static final long MAX_BATCH_FRAME_BYTES = 2L * Frame.MAX_PAYLOAD_BYTES;

  private static final long NO_LSN = 0;

  private final LogContext context;
  private final Frontiers frontiers;
  private final Ring ring;
  private final SegmentStore store;
  private final LogSettings settings;
  private final int maxPayloadBytes;

  Appender(
      LogContext context,
      Frontiers frontiers,
      Ring ring,
      SegmentStore store,
      LogSettings settings) {
    this.context = context;
    this.frontiers = frontiers;
    this.ring = ring;
    this.store = store;
    this.settings = settings;
    this.maxPayloadBytes =
        (int) Math.min(settings.maxRecordBytes(), settings.maxLogBytes() - HEADER_BYTES);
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
    int bytes = frameBytes(length);
    Slot slot = reserve(bytes);
    long lsn;
    try {
      lsn = slot.lsn();
      slot.put(payload, offset, length);
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + bytes);
    return lsn;
  }

  public long append(ByteBuffer payload) throws WalException {
    int offset = payload.position();
    int length = payload.remaining();
    int bytes = frameBytes(length);
    Slot slot = reserve(bytes);
    long lsn;
    try {
      lsn = putAndRelease(slot, payload, offset, length);
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + bytes);
    return lsn;
  }

  /** Appends a record if that needs no wait, or returns 0. */
  public long tryAppend(ByteBuffer payload) throws WalException {
    int length = payload.remaining();
    if (frameBytes(length) > ring.halfBytes()) {
      throw new RecordTooLargeException(
          "A record of "
              + length
              + " bytes cannot be appended without waiting, since it is over half of bufferBytes, "
              + ring.capacityBytes()
              + ". Give tryAppend a timeout, or raise bufferBytes");
    }
    try {
      return tryAppend(payload, 0);
    } catch (InterruptedException e) {
      throw new AssertionError("An append that does not wait was interrupted", e);
    }
  }

  /** Appends a record if there is room in time, or returns 0. */
  public long tryAppend(ByteBuffer payload, long timeoutNanos)
      throws WalException, InterruptedException {
    int offset = payload.position();
    int length = payload.remaining();
    int bytes = frameBytes(length);
    Slot slot = frontiers.tryReserve(bytes, false);
    if (slot == null && (slot = frontiers.line().reserve(bytes, timeoutNanos)) == null) {
      return NO_LSN;
    }
    long lsn;
    try {
      lsn = putAndRelease(slot, payload, offset, length);
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + bytes);
    return lsn;
  }

  private static long putAndRelease(Slot slot, ByteBuffer payload, int offset, int length)
      throws WalFailedException {
    long lsn = slot.lsn();
    slot.put(payload, offset, length, 0);
    slot.release();
    return lsn;
  }

  public long[] appendAll(List<ByteBuffer> payloads) throws WalException {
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
    Slot slot = reserve((int) bytes);
    try {
      for (int i = 0; i < batch.length; i++) {
        int length = (int) lsns[i];
        lsns[i] = slot.lsn();
        int flags = i + 1 < batch.length ? Frame.BATCH_CONTINUES : 0;
        slot.put(batch[i], batch[i].position(), length, flags);
      }
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsns[0] + bytes);
    return lsns;
  }

  /** What the encoder throws is passed on, and its frame becomes one that readers pass over. */
  public <T extends @Nullable Object> long append(T value, int length, RecordEncoder<T> encoder)
      throws WalException {
    Objects.requireNonNull(encoder, "encoder");
    if (length < 0) {
      throw new IllegalArgumentException("A record's length cannot be " + length);
    }
    int bytes = frameBytes(length);
    byte[] scratch = ring.fitsInPlace(length) ? null : new byte[length];
    ByteBuffer target = scratch == null ? null : ByteBuffer.wrap(scratch);
    Slot slot = reserve(bytes);
    long lsn;
    Throwable thrown;
    try {
      lsn = slot.lsn();
      thrown = encode(slot, value, target != null ? target : slot.openFrame(length), encoder);
      if (scratch != null) {
        slot.putEncoded(scratch, thrown == null);
      } else {
        slot.closeFrame(length, thrown == null);
      }
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + bytes);
    if (thrown != null) {
      throw Appender.<RuntimeException>passOn(thrown);
    }
    return lsn;
  }

  /** Appends a frame that readers pass over, if that needs no wait, and asks for its force. */
  void tryAppendSkip() throws WalException {
    byte[] nothing = {};
    Slot slot = frontiers.tryReserve(HEADER_BYTES, false);
    if (slot == null) {
      return;
    }
    long lsn;
    try {
      lsn = slot.lsn();
      slot.putEncoded(nothing, false);
      slot.release();
    } catch (Throwable e) {
      slot.abandonedFor = e;
      throw fail(e);
    }
    frontiers.appended(lsn + HEADER_BYTES);
    frontiers.requestForce(lsn + HEADER_BYTES);
  }

  /** Returns what went wrong. A record that is filled in part would carry an older one's bytes. */
  private static <T extends @Nullable Object> @Nullable Throwable encode(
      Slot slot, T value, ByteBuffer target, RecordEncoder<T> encoder) {
    try {
      int startOffset = target.position();
      int endOffset = target.limit();
      slot.encode(encoder, value, target);
      if (target.position() != endOffset) {
        throw new IllegalStateException(
            "A RecordEncoder must advance its buffer's position by the record's length, "
                + (endOffset - startOffset)
                + ", but this one moved it by "
                + (target.position() - startOffset)
                + ". The record was not appended");
      }
      return null;
    } catch (Throwable e) {
      return e;
    }
  }

  /** Throws it as it is. An encoder in another language can throw a checked exception. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <E extends Throwable> E passOn(Throwable thrown) throws E {
    throw (E) thrown;
  }

  private Slot reserve(int bytes) throws WalException {
    Slot slot = frontiers.tryReserve(bytes, true);
    try {
      return slot != null ? slot : frontiers.line().reserve(bytes);
    } catch (Line.NoRoomException e) {
      throw full(bytes, e.getCause());
    }
  }

  private WalFailedException fail(Throwable cause) {
    context.health().fail(cause);
    return context.health().failure();
  }

  private WalFullException full(int bytes, @Nullable Throwable refusal) {
    if (refusal instanceof DiskFullException) {
      return new WalFullException(
          "The disk of the log in "
              + context.directory()
              + " is full. Free space there, or with checkpoint or truncateBefore",
          refusal);
    }
    if (refusal != null) {
      return new WalFullException(
          "The log in "
              + context.directory()
              + " cannot prepare its next segment ("
              + refusal
              + "). Appends work again once that has passed",
          refusal);
    }
    long durableLsn = frontiers.durableLsn();
    Chain chain = store.chain();
    return new WalFullException(
        "The log in "
            + context.directory()
            + " retains "
            + store.retention().retainedBytes(chain, durableLsn, frontiers.reservedLsn())
            + " bytes (kept by: "
            + store.retention().retainedBy(store.state(), chain, durableLsn)
            + "), and "
            + bytes
            + " more, after any timed appends that already wait for room, would pass maxLogBytes, "
            + settings.maxLogBytes()
            + ". Free some with checkpoint, truncateBefore or releaseHold",
        null);
  }

  private int frameBytes(int length) throws RecordTooLargeException {
    if (length > maxPayloadBytes) {
      throw tooLarge("A record", length);
    }
    return HEADER_BYTES + length;
  }

  private void checkBatch(int records, long payloadBytes, long frameBytes)
      throws RecordTooLargeException {
    if (payloadBytes > settings.maxRecordBytes() || frameBytes > settings.maxLogBytes()) {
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
        bytes > settings.maxRecordBytes()
            ? "is over maxRecordBytes, " + settings.maxRecordBytes()
            : "can never fit in maxLogBytes, " + settings.maxLogBytes();
    return new RecordTooLargeException(what + " of " + bytes + " bytes " + limit);
  }
}
