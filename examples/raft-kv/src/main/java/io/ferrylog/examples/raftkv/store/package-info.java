/** A key-value store that JRaft replicates: one node, and a client. */
@NullMarked
package io.ferrylog.examples.raftkv.store;

import org.jspecify.annotations.NullMarked;
