/** Ferrylog, its peers and the bare file, each behind the same interface. */
@NullMarked
package io.ferrylog.bench.contender;

import org.jspecify.annotations.NullMarked;
