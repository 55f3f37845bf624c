package io.ferrylog.jraft;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.storage.LogStorage;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;

/**
 * A change that JRaft may ask of its storage.
 *
 * @param action makes the change, and tells whether the storage accepted it
 * @param outcomes what a crash in the middle may leave: first the log unchanged, last the result
 */
record Operation(String name, Predicate<LogStorage> action, List<Contents> outcomes) {
  static Operation random(Contents log, Random random) {
    int size = log.entries().size();
    return switch (random.nextInt(16)) {
      case 0, 1 -> truncatePrefix(log, log.firstIndex() + random.nextInt(size / 2 + 1));
      case 2 -> truncatePrefix(log, log.nextIndex() + random.nextInt(3));
      case 3, 4 -> truncateSuffix(log, log.nextIndex() - 1 - random.nextInt(size + 1));
      case 5 -> truncateSuffix(log, log.firstIndex() - 1);
      case 6 -> reset(log, log.firstIndex() + random.nextInt(size + 10));
      default -> append(log, 1 + random.nextInt(random.nextBoolean() ? 3 : 40), random);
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

  private static Operation append(Contents log, int count, Random random) {
    // A term of its own tells these entries from any that had their indexes before.
    long term = 1 + random.nextLong(1_000_000);
    List<LogEntry> batch = new ArrayList<>();
    List<Contents> prefixes = new ArrayList<>(List.of(log));
    for (int i = 0; i < count; i++) {
      batch.add(Entries.random(log.nextIndex() + i, term, random));
      prefixes.add(log.plus(batch));
    }
    return new Operation(
        "append of " + count + " at " + log.nextIndex(),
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

  private static Operation reset(Contents log, long index) {
    return new Operation(
        "reset " + index, storage -> storage.reset(index), List.of(log, Contents.emptyAt(index)));
  }
}
