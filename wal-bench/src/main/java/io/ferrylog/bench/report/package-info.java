/** Turns raw results into tables and charts. */
@NullMarked
package io.ferrylog.bench.report;

import org.jspecify.annotations.NullMarked;
