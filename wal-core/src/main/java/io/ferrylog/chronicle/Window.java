package io.ferrylog.chronicle;

import java.nio.ByteBuffer;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.VanillaBytes;
import net.openhft.chronicle.core.Jvm;
import net.openhft.chronicle.core.io.Monitorable;

/**
 * A {@link Bytes} that moves from one record's payload to the next, for one thread at a time.
 *
 * <p>It points at an address, since Chronicle allocates to wrap a buffer, and frees that buffer's
 * memory on release. A payload on the heap has no address, so it passes through a staging buffer.
 */
final class Window {
  private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);

  private final BoundedStore store = new BoundedStore();
  private final Bytes<?> bytes = VanillaBytes.wrap(store);
  private ByteBuffer staging = NOTHING;

  /** Never read: it keeps the memory that the store points at from being freed. */
  @SuppressWarnings("UnusedVariable")
  private ByteBuffer memory = NOTHING;

  Window() {
    bytes.singleThreadedCheckDisabled(true);
    Monitorable.unmonitor(bytes); // It owns no memory, so it is no leak that it is never released.
  }

  /** Returns a payload's remaining bytes, ready to be read. */
  Bytes<?> openToRead(ByteBuffer payload) {
    int length = payload.remaining();
    cover(payload);
    if (!payload.isDirect()) {
      staging.put(0, payload, payload.position(), length);
    }
    return bytes.readLimit(length);
  }

  /** Returns a target's remaining bytes, ready to be written and still holding older ones. */
  Bytes<?> openToWrite(ByteBuffer target) {
    cover(target);
    return bytes;
  }

  /** Advances the target by what was written since {@link #openToWrite}. */
  void finish(ByteBuffer target) {
    int length = (int) bytes.writePosition();
    if (!target.isDirect()) {
      target.put(target.position(), staging, 0, length);
    }
    target.position(target.position() + length);
  }

  /** Covers nothing, so that code that still refers to the bytes cannot reach the ring. */
  void shut() {
    pointAt(NOTHING, 0, 0);
  }

  private void cover(ByteBuffer payload) {
    int length = payload.remaining();
    if (payload.isDirect()) {
      pointAt(payload, payload.position(), length);
      return;
    }
    if (staging.capacity() < length) {
      staging = ByteBuffer.allocateDirect(Math.max(length, staging.capacity() / 2 * 3));
    }
    pointAt(staging, 0, length);
  }

  private void pointAt(ByteBuffer direct, int offset, int length) {
    memory = direct;
    store.set(Jvm.address(direct) + offset, length);
    bytes.clear();
  }
}
