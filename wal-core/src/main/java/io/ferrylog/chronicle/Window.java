package io.ferrylog.chronicle;

import io.ferrylog.internal.runtime.DirectScratch;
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
  private final DirectScratch staging = new DirectScratch();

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
   * <p>The target has no address, and Chronicle's store for arrays cannot be given the checks of
   * {@link BoundedStore}. So it is staged in native memory: the window's own, or for a large record
   * some that lasts for this call.
   */
  <T extends @Nullable Object> void fill(
      ByteBuffer target, BytesEncoder<T> encoder, T value, long lsn) {
    int length = target.remaining();
    long ownAddress = length > DirectScratch.MAX_RECORD_BYTES ? OS.memory().allocate(length) : 0;
    try {
      store.set(ownAddress != 0 ? ownAddress : stagingAddress(length), length);
      store.userId = Thread.currentThread().getId();
      encoder.encode(value, bytes.clear(), lsn);
      int writtenBytes = (int) bytes.writePosition();
      store.read(0, target.array(), target.arrayOffset() + target.position(), writtenBytes);
      target.position(target.position() + writtenBytes);
    } finally {
      store.userId = BoundedStore.NO_THREAD; // first, since any call may overflow the stack
      if (ownAddress != 0) {
        OS.memory().freeMemory(ownAddress, length);
      }
      shut();
    }
  }

  private long stagingAddress(int length) {
    return BoundedStore.addressOf(staging.holding(length)) + DirectScratch.LEAD_BYTES;
  }

  /** Covers nothing, and lets go of the memory that it covered. */
  void shut() {
    store.coverNothing();
    bytes.clear();
  }
}
