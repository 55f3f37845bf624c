/**
 * Has builds or settings of Ferrylog take turns in one JVM. All variants share the classes of this
 * package, so none of them may touch a class of wal-core.
 */
@NullMarked
package io.ferrylog.bench.turns;

import org.jspecify.annotations.NullMarked;
