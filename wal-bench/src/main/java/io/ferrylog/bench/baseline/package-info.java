/** The locked baseline, and the simpler designs that Ferrylog's mechanisms replace. */
@NullMarked
package io.ferrylog.bench.baseline;

import org.jspecify.annotations.NullMarked;
