package io.ferrylog.internal.frontier;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The buffers that one slot hands to encoders. Each starts at index 0 and has exactly its record's
 * capacity, so an encoder can reach nothing else.
 *
 * <p>A slice of the ring would do that too, but would be a new object for each record. These are
 * views of one buffer, and are kept by their length. Direct memory is left to the collector, since
 * the application may still have a view of it.
 */
final class EncoderTargets {
  /** A power of two. Lengths that differ by a multiple of this share a place. */
  private static final int KEPT_VIEWS = 1024;

  private final TargetMemory source;
  private final boolean wantsDirect;
  private @Nullable ByteBuffer memory;
  private final @Nullable ByteBuffer[] views = new ByteBuffer[KEPT_VIEWS];

  EncoderTargets(TargetMemory source, boolean wantsDirect) {
    this.source = source;
    this.wantsDirect = wantsDirect;
  }

  /** Returns a cleared, big-endian buffer, which is valid until the next call. */
  ByteBuffer ofLength(int length) {
    int index = length & (KEPT_VIEWS - 1);
    ByteBuffer view = views[index];
    if (view == null || view.capacity() != length) {
      if (memory == null || memory.capacity() < length) {
        Arrays.fill(views, null);
        int bytes = Integer.highestOneBit(2 * Math.max(length, KEPT_VIEWS) - 1);
        memory = source.allocate(bytes, wantsDirect);
      }
      view = memory.slice(0, length);
      views[index] = view;
    }
    return view.clear().order(ByteOrder.BIG_ENDIAN);
  }
}
