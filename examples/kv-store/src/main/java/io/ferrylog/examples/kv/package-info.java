/** A small key-value store on the log. Start at {@link io.ferrylog.examples.kv.KvStore}. */
@NullMarked
package io.ferrylog.examples.kv;

import org.jspecify.annotations.NullMarked;
