/** From the ring to the disk, and from there to the application's callbacks. */
@NullMarked
package io.ferrylog.internal.commit;

import org.jspecify.annotations.NullMarked;
