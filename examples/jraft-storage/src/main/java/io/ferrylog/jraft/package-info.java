/** SOFAJRaft's log on Ferrylog. Start at {@link io.ferrylog.jraft.FerrylogServiceFactory}. */
@NullMarked
package io.ferrylog.jraft;

import org.jspecify.annotations.NullMarked;
