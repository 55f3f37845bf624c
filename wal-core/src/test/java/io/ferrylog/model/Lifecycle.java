package io.ferrylog.model;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The model of all that truncations, checkpoints and holds have done to a log.
 *
 * @param startLsn no record below it can be read
 * @param releasedLsn the records below it are kept only by holds
 * @param durableEndLsn the calls that led here have made all below it durable
 */
record Lifecycle(
    long startLsn,
    long releasedLsn,
    long redoLsn,
    ByteBuffer checkpoint,
    Map<String, Long> holds,
    List<Cut> cuts,
    long durableEndLsn) {
  static final Lifecycle NEW =
      new Lifecycle(0, 0, 0, ByteBuffer.allocate(0), Map.of(), List.of(), 0);

  /** The LSNs that one {@code truncateFrom} removed, those of the appends that raced included. */
  record Cut(long fromLsn, long toLsn) {}

  Lifecycle {
    startLsn = Math.max(startLsn, holds.values().stream().reduce(releasedLsn, Math::min));
  }

  boolean isCut(long lsn) {
    return cuts.stream().anyMatch(cut -> lsn >= cut.fromLsn && lsn < cut.toLsn);
  }

  boolean keeps(long lsn) {
    return lsn >= startLsn && !isCut(lsn);
  }

  Lifecycle truncatedBefore(long lsn) {
    return new Lifecycle(startLsn, lsn, redoLsn, checkpoint, holds, cuts, durableEndLsn)
        .durableBelow(lsn);
  }

  Lifecycle checkpointed(long lsn, ByteBuffer data) {
    return new Lifecycle(startLsn, lsn, lsn, data, holds, cuts, durableEndLsn).durableBelow(lsn);
  }

  Lifecycle holding(String name, long lsn) {
    Map<String, Long> more = new TreeMap<>(holds);
    more.put(name, lsn);
    return new Lifecycle(startLsn, releasedLsn, redoLsn, checkpoint, more, cuts, durableEndLsn);
  }

  Lifecycle notHolding(String name) {
    Map<String, Long> fewer = new TreeMap<>(holds);
    fewer.remove(name);
    return new Lifecycle(startLsn, releasedLsn, redoLsn, checkpoint, fewer, cuts, durableEndLsn);
  }

  Lifecycle cutting(Cut cut) {
    List<Cut> more = Stream.concat(cuts.stream(), Stream.of(cut)).toList();
    return new Lifecycle(startLsn, releasedLsn, redoLsn, checkpoint, holds, more, durableEndLsn)
        .durableBelow(cut.fromLsn);
  }

  Lifecycle durableBelow(long lsn) {
    return new Lifecycle(
        startLsn, releasedLsn, redoLsn, checkpoint, holds, cuts, Math.max(durableEndLsn, lsn));
  }

  /** Forgets what matters no more once recovery has shown which records there are. */
  Lifecycle recovered() {
    return new Lifecycle(startLsn, releasedLsn, redoLsn, checkpoint, holds, List.of(), 0);
  }
}
