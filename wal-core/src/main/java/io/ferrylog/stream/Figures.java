package io.ferrylog.stream;

import io.ferrylog.internal.stream.StreamLog;
import io.ferrylog.internal.stream.StreamState;
import io.ferrylog.internal.stream.WritableStreams;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What {@link WalStreams#stats} returns. */
record Figures(
    int streams,
    long entries,
    long liveBytes,
    Optional<String> largestStream,
    long largestStreamBytes,
    long movedBytes,
    long upkeepFailures)
    implements StreamStats {

  static Figures of(StreamLog log) {
    List<StreamState.Summary> all = log.summaries();
    Optional<StreamState.Summary> largest =
        all.stream().max(Comparator.comparingLong(StreamState.Summary::bytes));
    return new Figures(
        all.size(),
        all.stream().mapToLong(StreamState.Summary::entries).sum(),
        all.stream().mapToLong(StreamState.Summary::bytes).sum(),
        largest.map(StreamState.Summary::name),
        largest.map(StreamState.Summary::bytes).orElse(0L),
        log instanceof WritableStreams writable ? writable.movedBytes() : 0,
        log instanceof WritableStreams writable ? writable.upkeepFailures() : 0);
  }
}
