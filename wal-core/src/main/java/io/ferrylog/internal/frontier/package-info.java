/** How far the log has come, and everybody who waits for it to go further. */
@NullMarked
package io.ferrylog.internal.frontier;

import org.jspecify.annotations.NullMarked;
