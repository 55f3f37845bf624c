package io.ferrylog.internal.commit;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.internal.buffer.LogBuffer;
import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.support.LogContext;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.UUID;

/** Builds the log's inner parts and looks into them. No other stress test knows how. */
public final class Parts {
  public static final int RING_BYTES = 64 << 10;
  public static final long BASE_LSN = 1 << 20;

  /** Lets records of up to 256 bytes reserve by atomic add, and none of 2 KiB. */
  private static final int OVERSHOOT_BYTES = 64 << 10;

  private static final Ring RING = Ring.inPrivateMemory(RING_BYTES);
  private static final SegmentHeader HEAD =
      new SegmentHeader(
          new UUID(1, 1), 1, 1, 1, BASE_LSN, RING_BYTES, BASE_LSN, SegmentHeader.Parent.NONE);

  private Parts() {}

  static LogContext context() {
    return new LogContext(Logs.DIRECTORY, null);
  }

  /** Returns an empty buffer with no limit. It takes over the ring of the one before. */
  public static LogBuffer buffer() {
    LogBuffer buffer = new LogBuffer(context(), RING, HEAD, OVERSHOOT_BYTES);
    buffer.setLimit(Long.MAX_VALUE);
    return buffer;
  }

  /** Returns a queue whose futures are completed by whoever releases them. */
  static CommitQueue queue(LogContext context) {
    return new CommitQueue(context, Runnable::run);
  }

  static boolean hasFollowers(Waiter waiter) {
    return get(waiter, "followers") != null;
  }

  /** Returns a log's buffer, whose frontiers are raw where {@link Wal#stats} orders them. */
  public static LogBuffer bufferOf(Wal wal) {
    return ((Pipeline) get(get(wal, "engine"), "pipeline")).buffer();
  }

  /** Makes the flusher hibernate after each force, by an interval that no user may choose. */
  public static WalOptions.Builder hibernatingAtOnce(WalOptions.Builder options) {
    try {
      field(options, "flushInterval").set(options, Duration.ofNanos(1));
      return options;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Object get(Object owner, String name) {
    try {
      return field(owner, name).get(owner);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Field field(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
