/** Three nodes as processes under load, and the demo that kills them. */
@NullMarked
package io.ferrylog.examples.raftkv.cluster;

import org.jspecify.annotations.NullMarked;
