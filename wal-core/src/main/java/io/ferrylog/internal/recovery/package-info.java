/** Finding the end of a log, and building a log from copied or damaged files. */
@NullMarked
package io.ferrylog.internal.recovery;

import org.jspecify.annotations.NullMarked;
