/**
 * The measuring loop, of which each variant loads a copy. It must link against any build, so it
 * uses only release 1's public API.
 */
@NullMarked
package io.ferrylog.bench.turns.loop;

import org.jspecify.annotations.NullMarked;
