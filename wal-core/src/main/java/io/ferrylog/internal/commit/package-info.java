/** From the ring to the disk: the writer, the flusher and commit groups. */
@NullMarked
package io.ferrylog.internal.commit;

import org.jspecify.annotations.NullMarked;
