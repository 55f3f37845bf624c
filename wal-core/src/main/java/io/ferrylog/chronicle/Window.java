package io.ferrylog.chronicle;

import java.nio.ByteBuffer;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.VanillaBytes;
import net.openhft.chronicle.core.OS;
import net.openhft.chronicle.core.io.Monitorable;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Bytes} that moves from one record's payload to the next, for one thread at a time.
 *
 * <p>It points at an address, since Chronicle allocates to wrap a buffer, and frees that buffer's
 * memory on release.
 */
final class Window {
  private final BoundedStore store = new BoundedStore();
  private final Bytes<?> bytes = VanillaBytes.wrap(store);

  Window() {
    bytes.singleThreadedCheckDisabled(true);
    Monitorable.unmonitor(bytes); // It owns no memory, so it is no leak that it is never released.
    shut();
  }

  /** Returns a direct payload's remaining bytes, ready to be read. */
  Bytes<?> openToRead(ByteBuffer payload) {
    store.cover(payload);
    return bytes.clear().readLimit(payload.remaining());
  }

  /**
   * Has an encoder write a target's remaining bytes, and advances the target by what it wrote.
   *
   * <p>A target on the heap has no address, and Chronicle's store for arrays cannot be given the
   * checks of {@link BoundedStore}. So it is staged in native memory, which lasts for this call.
   */
  <T extends @Nullable Object> void fill(
      ByteBuffer target, BytesEncoder<T> encoder, T value, long lsn) {
    int length = target.remaining();
    long stagingAddress = target.isDirect() ? 0 : OS.memory().allocate(length + 1L);
    try {
      if (stagingAddress == 0) {
        store.set(BoundedStore.addressOf(target) + target.position(), length);
      } else {
        store.set(stagingAddress, length);
      }
      store.userId = Thread.currentThread().getId();
      encoder.encode(value, bytes.clear(), lsn);
      int writtenBytes = (int) bytes.writePosition();
      if (stagingAddress != 0) {
        store.read(0, target.array(), target.arrayOffset() + target.position(), writtenBytes);
      }
      target.position(target.position() + writtenBytes);
    } finally {
      store.userId = BoundedStore.NO_THREAD; // first, since any call may overflow the stack
      if (stagingAddress != 0) {
        OS.memory().freeMemory(stagingAddress, length + 1L);
      }
      shut();
    }
  }

  /** Covers nothing, and lets go of the memory that it covered. */
  void shut() {
    store.coverNothing();
    bytes.clear();
  }
}
