/** Threads, waiting and instrumentation that every layer uses. */
@NullMarked
package io.ferrylog.internal.support;

import org.jspecify.annotations.NullMarked;
