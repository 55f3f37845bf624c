/** Threads, time, failure, off-heap memory and instrumentation, which every layer uses. */
@NullMarked
package io.ferrylog.internal.runtime;

import org.jspecify.annotations.NullMarked;
