package io.ferrylog.examples.kv;

import java.util.Map;

/**
 * The store's content as of a position in the log.
 *
 * @param entries the result of every record before that position, and of none after it
 * @param redoLsn that position, where replay starts
 */
record Snapshot(Map<String, String> entries, long redoLsn) {}
