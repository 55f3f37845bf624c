package io.ferrylog.jraft;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.storage.LogStorage;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A change that JRaft may ask of its storage.
 *
 * @param action makes the change, and tells whether the storage accepted it
 * @param outcomes what a crash in the middle may leave: first the log unchanged, last the result
 */
record Operation(String name, Predicate<LogStorage> action, List<Contents> outcomes) {
  static Operation random(Contents log, Random random) {
    int size = log.entries().size();
    return switch (random.nextInt(19)) {
      case 0, 1 -> truncatePrefix(log, log.firstIndex() + random.nextInt(size / 2 + 1));
      case 2 -> truncatePrefix(log, log.nextIndex() + random.nextInt(3));
      case 3, 4 -> truncateSuffix(log, log.nextIndex() - 1 - random.nextInt(size + 1));
      case 5 -> truncateSuffix(log, log.firstIndex() - 1);
      case 6 -> reset(log, Math.max(1, log.firstIndex() + random.nextInt(size + 10)), random);
      case 7, 8, 9 -> append(log, log.nextIndex() - random.nextInt(size + 1), random);
      default -> append(log, log.nextIndex(), random);
    };
  }

  void applyTo(LogStorage storage) {
    if (!action.test(storage)) {
      throw new AssertionError(name + " was refused");
    }
  }

  Contents result() {
    return outcomes.get(outcomes.size() - 1);
  }

  /** Where the log has entries already, the batch may begin with the same ones. */
  static Operation append(Contents log, long firstIndex, Random random) {
    int count = 1 + random.nextInt(random.nextBoolean() ? 3 : 40);
    long firstChanged = Math.min(log.nextIndex(), firstIndex + random.nextInt(2 * count) / 2 * 2L);
    // A term of its own tells these entries from any that had their indexes before.
    long term = 1 + random.nextLong(1_000_000);
    List<LogEntry> batch = new ArrayList<>();
    List<Contents> prefixes = new ArrayList<>(List.of(log));
    for (long index = firstIndex; batch.size() < count; index++) {
      batch.add(index < firstChanged ? log.get(index) : Entries.random(index, term, random));
      if (firstChanged == log.nextIndex() || batch.size() == count) {
        prefixes.add(log.with(batch));
      }
    }
    return new Operation(
        "append of " + count + " at " + firstIndex + ", new from " + firstChanged,
        storage ->
            count == 1 ? storage.appendEntry(batch.get(0)) : storage.appendEntries(batch) == count,
        prefixes);
  }

  private static Operation truncatePrefix(Contents log, long index) {
    return new Operation(
        "truncatePrefix " + index,
        storage -> storage.truncatePrefix(index),
        List.of(log, log.from(index)));
  }

  private static Operation truncateSuffix(Contents log, long index) {
    return new Operation(
        "truncateSuffix " + index,
        storage -> storage.truncateSuffix(index),
        List.of(log, log.through(index)));
  }

  /** Goes on until the entry that a reset shows is gone, since a restart would not show it. */
  private static Operation reset(Contents log, long index, Random random) {
    Contents empty = Contents.emptyAt(index);
    Operation next =
        switch (random.nextInt(4)) {
          case 0 -> truncateSuffix(empty, index - 1);
          case 1 -> truncatePrefix(empty, index + 1);
          default -> append(empty, index, random);
        };
    Predicate<LogStorage> reset = storage -> storage.reset(index);
    return new Operation(
        "reset " + index + ", then " + next.name,
        reset.and(next.action),
        Stream.concat(Stream.of(log), next.outcomes.stream()).toList());
  }
}
