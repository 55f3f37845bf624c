/** The cases and their targets, and the runner that interleaves their trials. */
@NullMarked
package io.ferrylog.bench.suite;

import org.jspecify.annotations.NullMarked;
