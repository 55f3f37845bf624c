/** The workloads, as JMH benchmarks. Everything here runs in a forked JVM. */
@NullMarked
package io.ferrylog.bench.jmh;

import org.jspecify.annotations.NullMarked;
