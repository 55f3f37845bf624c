package io.ferrylog.stream;

import io.ferrylog.SalvageReport;
import java.util.SortedSet;

/** What {@link WalStreams#salvage} returns. */
record Salvaged(SalvageReport log, boolean keptPrefix, SortedSet<String> shortened)
    implements StreamSalvageReport {}
