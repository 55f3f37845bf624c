/** A long mixed load, under which nothing that the process holds may grow. */
@NullMarked
package io.ferrylog.endurance;

import org.jspecify.annotations.NullMarked;
