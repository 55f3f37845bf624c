package io.ferrylog.chronicle;

import io.ferrylog.WalReader;
import io.ferrylog.WalView;
import java.nio.ByteBuffer;
import net.openhft.chronicle.bytes.Bytes;

/**
 * Shows records as Chronicle's {@link Bytes}, with no allocation per record. It is for one thread
 * at a time, and changes nothing in the log.
 *
 * <pre>{@code
 * BytesView view = new BytesView();
 * while (reader.next()) {
 *   order.readMarshallable(view.of(reader.payload()));
 * }
 * }</pre>
 */
public final class BytesView {
  private final Window window;

  /**
   * Makes a view, which needs no closing.
   *
   * @throws IllegalStateException if a JVM flag that Chronicle needs is missing; the message names
   *     it
   */
  public BytesView() {
    ChronicleFlags.check();
    window = new Window();
  }

  /**
   * Moves this view to a record. A reader's payload of less than 256 KiB is not copied. A payload
   * on the heap is copied to off-heap memory that the view keeps for the next one.
   *
   * @param payload from {@link WalReader#payload} or {@link WalView#read}; its position is left
   *     alone
   * @return its remaining bytes, from offset 0 to the read limit; valid for as long as the payload
   *     is, and until the next call. Do not write to them or release them
   */
  public Bytes<?> of(ByteBuffer payload) {
    return window.openToRead(payload);
  }
}
