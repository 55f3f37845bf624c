/** An open log: how it is put together, appended to, changed and closed. */
@NullMarked
package io.ferrylog.internal.log;

import org.jspecify.annotations.NullMarked;
