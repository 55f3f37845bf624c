package io.ferrylog.bench.suite;

/** How often each entry of a case runs, each time in a new JVM, and for how long. */
public record Timing(int rounds, long warmUpMillis, long measureMillis) {}
