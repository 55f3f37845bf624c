/** A Pekko Persistence journal on Ferrylog. Start at {@link io.ferrylog.pekko.FerrylogJournal}. */
@NullMarked
package io.ferrylog.pekko;

import org.jspecify.annotations.NullMarked;
