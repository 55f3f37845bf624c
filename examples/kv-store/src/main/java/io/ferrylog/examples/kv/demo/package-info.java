/** Kills the store under load, and checks what it recovers: {@code mvn -q -Pdemo}. */
@NullMarked
package io.ferrylog.examples.kv.demo;

import org.jspecify.annotations.NullMarked;
