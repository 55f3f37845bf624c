/** The checked exceptions of the log, all under {@link io.ferrylog.error.WalException}. */
@NullMarked
package io.ferrylog.error;

import org.jspecify.annotations.NullMarked;
