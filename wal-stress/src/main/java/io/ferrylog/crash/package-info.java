/** Real crashes: killed processes, power cuts on real file systems, and a full disk. */
@NullMarked
package io.ferrylog.crash;

import org.jspecify.annotations.NullMarked;
