/** What the commands share that measure a feature in one JVM, round by round. */
@NullMarked
package io.ferrylog.bench.rounds;

import org.jspecify.annotations.NullMarked;
