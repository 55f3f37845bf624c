package io.ferrylog;

import io.ferrylog.error.WalException;
import io.ferrylog.internal.log.Appender;
import io.ferrylog.internal.log.OpenLog;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The public forms of appending, over one {@link Appender}. */
final class Appends implements WalAppender {
  private final OpenLog log;
  private final Appender appender;

  Appends(OpenLog log, Appender appender) {
    this.log = log;
    this.appender = appender;
  }

  @Override
  public long append(byte[] payload) throws WalException {
    return appender.append(payload, 0, payload.length);
  }

  @Override
  public long append(byte[] payload, int offset, int length) throws WalException {
    return appender.append(payload, offset, length);
  }

  @Override
  public long append(ByteBuffer payload) throws WalException {
    return appender.append(payload, Appender.UNTIMED);
  }

  @Override
  public long append(ByteBuffer[] parts) throws WalException {
    return appender.append(parts, Appender.UNTIMED);
  }

  @Override
  public <T extends @Nullable Object> long append(T value, int length, RecordEncoder<T> encoder)
      throws WalException {
    return appender.append(value, length, encoder, Appender.UNTIMED);
  }

  @Override
  public long[] appendAll(List<ByteBuffer> payloads) throws WalException {
    return appender.appendAll(payloads, false, Appender.UNTIMED);
  }

  @Override
  public <T extends @Nullable Object> long[] appendAll(
      List<? extends T> values, ToIntFunction<? super T> length, RecordEncoder<T> encoder)
      throws WalException {
    return appender.appendAll(values, length, encoder, Appender.UNTIMED);
  }

  @Override
  public long tryAppend(ByteBuffer payload) throws WalException {
    return appender.appendAtOnce(payload);
  }

  @Override
  public long tryAppend(ByteBuffer payload, Duration timeout)
      throws WalException, InterruptedException {
    return unlessInterrupted(appender.append(payload, Wal.nanos(timeout)), timeout);
  }

  @Override
  public long tryAppend(ByteBuffer[] parts, Duration timeout)
      throws WalException, InterruptedException {
    return unlessInterrupted(appender.append(parts, Wal.nanos(timeout)), timeout);
  }

  @Override
  public <T extends @Nullable Object> long tryAppend(
      T value, int length, RecordEncoder<T> encoder, Duration timeout)
      throws WalException, InterruptedException {
    return unlessInterrupted(appender.append(value, length, encoder, Wal.nanos(timeout)), timeout);
  }

  @Override
  public Optional<long[]> tryAppendAll(List<ByteBuffer> payloads, Duration timeout)
      throws WalException, InterruptedException {
    boolean isEmpty = payloads.isEmpty();
    return ifAppended(isEmpty, appender.appendAll(payloads, false, Wal.nanos(timeout)), timeout);
  }

  @Override
  public <T extends @Nullable Object> Optional<long[]> tryAppendAll(
      List<? extends T> values,
      ToIntFunction<? super T> length,
      RecordEncoder<T> encoder,
      Duration timeout)
      throws WalException, InterruptedException {
    boolean isEmpty = values.isEmpty();
    return ifAppended(
        isEmpty, appender.appendAll(values, length, encoder, Wal.nanos(timeout)), timeout);
  }

  @Override
  public long[] appendAllWithEnd(List<ByteBuffer> payloads) throws WalException {
    return appender.appendAll(payloads, true, Appender.UNTIMED);
  }

  @Override
  public Optional<long[]> tryAppendAllWithEnd(List<ByteBuffer> payloads, Duration timeout)
      throws WalException, InterruptedException {
    boolean isEmpty = payloads.isEmpty();
    return ifAppended(isEmpty, appender.appendAll(payloads, true, Wal.nanos(timeout)), timeout);
  }

  @Override
  public long commit(byte[] payload) throws WalException {
    return log.commit(append(payload));
  }

  @Override
  public long commit(ByteBuffer payload) throws WalException {
    return log.commit(append(payload));
  }

  private static Optional<long[]> ifAppended(boolean batchWasEmpty, long[] lsns, Duration timeout)
      throws InterruptedException {
    if (lsns.length > 0 || batchWasEmpty) {
      return Optional.of(lsns);
    }
    unlessInterrupted(Wal.NO_LSN, timeout);
    return Optional.empty();
  }

  private static long unlessInterrupted(long lsn, Duration timeout) throws InterruptedException {
    if (lsn == Wal.NO_LSN && Wal.nanos(timeout) > 0 && Thread.interrupted()) {
      throw new InterruptedException();
    }
    return lsn;
  }
}
