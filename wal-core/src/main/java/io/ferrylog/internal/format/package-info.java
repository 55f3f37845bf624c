/** Byte layouts and checksums, all little-endian. No I/O. */
@NullMarked
package io.ferrylog.internal.format;

import org.jspecify.annotations.NullMarked;
