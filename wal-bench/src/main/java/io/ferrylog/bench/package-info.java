/** The command line of the benchmark suite. */
@NullMarked
package io.ferrylog.bench;

import org.jspecify.annotations.NullMarked;
