/** Streams beside one plain log, in one JVM and by turns. */
@NullMarked
package io.ferrylog.bench.streams;

import org.jspecify.annotations.NullMarked;
