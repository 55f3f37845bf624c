/** Makes a shared Ferrylog the default storage of every SOFAJRaft node in the JVM. */
@NullMarked
package io.ferrylog.jraft.autoload;

import org.jspecify.annotations.NullMarked;
