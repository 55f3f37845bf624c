/** Cursors over records, each of which is verified before it is returned. */
@NullMarked
package io.ferrylog.internal.read;

import org.jspecify.annotations.NullMarked;
