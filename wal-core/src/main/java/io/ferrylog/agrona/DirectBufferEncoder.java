package io.ferrylog.agrona;

import org.agrona.MutableDirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Writes a value as a record whose place in the log is already reserved. It runs on the appending
 * thread, and no later record is acknowledged until it returns, so it should be quick.
 *
 * @param <T> the type of the value
 */
@FunctionalInterface
public interface DirectBufferEncoder<T extends @Nullable Object> {
  /**
   * Fills the target. If this throws, no record is appended and the log works on. Do not call the
   * log from here.
   *
   * @param value what was given to {@link DirectBufferAppender#append(Object, int,
   *     DirectBufferEncoder)}
   * @param target the record's payload, from index 0 to its capacity, all zeros at first. A write
   *     outside it throws, even if Agrona's bounds checks are turned off. It is for this thread and
   *     this call only. To wrap it in another buffer, or to ask for its address, moves it to direct
   *     memory and costs a copy; a record over 64 KiB stays in an array
   * @param lsn the record's LSN
   */
  void encode(T value, MutableDirectBuffer target, long lsn);
}
