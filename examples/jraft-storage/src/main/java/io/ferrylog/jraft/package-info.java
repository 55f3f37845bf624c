/**
 * SOFAJRaft's log on Ferrylog. Start at {@link io.ferrylog.jraft.FerrylogServiceFactory} for one
 * group, or at {@link io.ferrylog.jraft.SharedLogServiceFactory} for many.
 */
@NullMarked
package io.ferrylog.jraft;

import org.jspecify.annotations.NullMarked;
