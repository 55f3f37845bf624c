/** An embedded write-ahead log. Start at {@link io.ferrylog.Wal}. */
@NullMarked
package io.ferrylog;

import org.jspecify.annotations.NullMarked;
