package io.ferrylog.internal.stream;

import io.ferrylog.WalView;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.error.WalIncompatibleException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Checks a log of streams for the tool. It changes nothing, and is safe beside the writer. */
public final class StreamCheck {
  private StreamCheck() {}

  /**
   * Replays every record, and checks that the streams are whole and that the saved index gives the
   * same. It returns their figures.
   */
  public static List<StreamState.Summary> run(WalView log) throws IOException {
    return ObservedStreams.whileNotOvertaken(() -> compare(log));
  }

  /** Returns whether the log has all that its streams need. */
  public static boolean areWhole(WalView log) throws IOException {
    return ObservedStreams.whileNotOvertaken(() -> Replay.of(log)).isWhole();
  }

  /** Returns the names of the streams that exist, or none if they cannot be loaded. */
  public static Map<Long, String> namesById(WalView log) throws IOException {
    Map<Long, String> names = new HashMap<>();
    try {
      Replay replay = ObservedStreams.whileNotOvertaken(() -> Replay.of(log));
      replay.table().all().forEach(stream -> names.put(stream.id(), stream.name()));
    } catch (WalCorruptedException | WalIncompatibleException e) {
      // The records before the bad one can still be shown.
    }
    return names;
  }

  private static List<StreamState.Summary> compare(WalView log) throws IOException {
    Replay fromIndex = new Replay(log);
    Replay fromRecords = new Replay(log);
    long endLsn = log.durableLsn();
    fromIndex.loadIndex();
    fromIndex.readTo(endLsn);
    fromRecords.readTo(endLsn);
    StreamTable records = fromRecords.checkWhole().table();
    StreamTable index = fromIndex.table();
    boolean agree =
        index.size() == records.size()
            && fromIndex.brokenStreams().isEmpty()
            && records.all().stream().allMatch(one -> isSame(one, index.get(one.name())));
    if (!agree) {
      throw new WalCorruptedException(
          "The saved index of the streams differs from their records",
          log.directory(),
          0,
          fromIndex.anchor().indexLsn());
    }
    return records.all().stream().map(StreamState::summary).toList();
  }

  private static boolean isSame(StreamState one, @Nullable StreamState other) {
    return other != null
        && one.summary().equals(other.summary())
        && one.metadata().equals(other.metadata())
        && LongStream.range(one.firstIndex(), one.nextIndex())
            .allMatch(index -> Objects.equals(one.find(index), other.find(index)));
  }
}
