/** From the ring to the disk: the writer, the flusher, and when they work. */
@NullMarked
package io.ferrylog.internal.commit;

import org.jspecify.annotations.NullMarked;
