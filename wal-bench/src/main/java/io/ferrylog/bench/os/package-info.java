/** What Linux says a process did: syncs, CPU time, wake-ups and device traffic. */
@NullMarked
package io.ferrylog.bench.os;

import org.jspecify.annotations.NullMarked;
