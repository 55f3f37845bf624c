package io.ferrylog.chronicle;

import net.openhft.chronicle.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Writes a value as a record whose place in the log is already reserved. It runs on the appending
 * thread, and no later record is acknowledged until it returns, so it should be quick.
 *
 * @param <T> the type of the value
 */
@FunctionalInterface
public interface BytesEncoder<T extends @Nullable Object> {
  /**
   * Fills the target, and leaves its write position at its capacity. If this throws, no record is
   * appended and the log works on. Do not call the log from here, and do not release the target.
   *
   * <p>Chronicle's {@code append} of a number as text wants up to 21 spare bytes, so it may refuse
   * one near the end of the record.
   *
   * @param value what was given to {@link BytesAppender#append(Object, int, BytesEncoder)}
   * @param target the record's payload, from offset 0 to its capacity, all zeros at first. A write
   *     outside it throws, unless it goes round Chronicle's checks, as one through an address or
   *     {@code unchecked} does. It is for this thread and this call only
   * @param lsn the record's LSN
   */
  void encode(T value, Bytes<?> target, long lsn);
}
