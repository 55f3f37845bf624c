/** What the benchmarks ask of a log, and the settings that open one. */
@NullMarked
package io.ferrylog.bench.log;

import org.jspecify.annotations.NullMarked;
