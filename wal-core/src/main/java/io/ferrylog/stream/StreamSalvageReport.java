package io.ferrylog.stream;

import io.ferrylog.SalvageReport;
import java.util.SortedSet;

/** What {@link WalStreams#salvage} has done. Immutable. */
public sealed interface StreamSalvageReport permits Salvaged {
  /** {@return what was done to their log} */
  SalvageReport log();

  /**
   * Returns whether the streams are as they once were, and have lost only their newest changes. If
   * not, the damage has cut off copies whose originals were gone. Any stream may then lack its
   * metadata, or be gone without a trace.
   *
   * @return true also if nothing was damaged
   */
  boolean keptPrefix();

  /**
   * Returns the streams that have lost their oldest entries, or their name. Those are now called
   * {@code lost-} and a number.
   *
   * @return their names, of which there are none if a prefix was kept
   */
  SortedSet<String> shortened();
}
