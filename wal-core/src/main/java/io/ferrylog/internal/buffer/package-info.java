/** The memory of the ring that appenders share. */
@NullMarked
package io.ferrylog.internal.buffer;

import org.jspecify.annotations.NullMarked;
