/** The ring that appenders share: reserve, copy, publish. */
@NullMarked
package io.ferrylog.internal.buffer;

import org.jspecify.annotations.NullMarked;
