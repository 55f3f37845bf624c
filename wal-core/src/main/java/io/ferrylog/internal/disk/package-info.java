/** The one interface to files and mappings, and its implementation on the file system. */
@NullMarked
package io.ferrylog.internal.disk;

import org.jspecify.annotations.NullMarked;
