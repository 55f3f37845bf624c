/** The files of a log: prepare, roll, recycle, retain. */
@NullMarked
package io.ferrylog.internal.segment;

import org.jspecify.annotations.NullMarked;
