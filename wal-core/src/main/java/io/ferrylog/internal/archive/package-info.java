/** Directories of archived segments: writing them, and finding the histories that they hold. */
@NullMarked
package io.ferrylog.internal.archive;

import org.jspecify.annotations.NullMarked;
