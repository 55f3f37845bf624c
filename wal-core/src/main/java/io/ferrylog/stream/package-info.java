/** Many logs in one, which share its commits. Start at {@link io.ferrylog.stream.WalStreams}. */
@NullMarked
package io.ferrylog.stream;

import org.jspecify.annotations.NullMarked;
