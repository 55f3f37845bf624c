package io.ferrylog.internal.stream;

import io.ferrylog.Wal;
import io.ferrylog.error.WalException;
import io.ferrylog.error.WalFullException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * Moves the front of the log. In each step it copies to the end whatever is still needed before the
 * new front, and then stores the {@link Anchor}. That makes the copies durable, and the truncations
 * that spared it others, before it frees anything. For one thread at a time.
 */
final class Reclaimer {
  private record Old(StreamState stream, StreamState.Address address) {}

  private final Wal wal;
  private final StreamTable table;
  private final Journal journal;
  private final Anchorage anchorage;
  private final Sizes sizes;
  private final ReclaimPolicy policy;
  private final AtomicLong movedBytes = new AtomicLong();

  /** The journal's count of dead bytes from which on a pass is due. */
  private volatile long dueDeadBytes;

  Reclaimer(Wal wal, StreamTable table, Journal journal, Anchorage anchorage, Sizes sizes) {
    this.wal = wal;
    this.table = table;
    this.journal = journal;
    this.anchorage = anchorage;
    this.sizes = sizes;
    this.policy = new ReclaimPolicy(wal, sizes);
    long liveBytes = table.all().stream().mapToLong(stream -> stream.summary().bytes()).sum();
    long indexBytes = anchorage.chunks().stream().mapToLong(Place::bytes).sum();
    long logBytes = wal.bytesBetween(anchorage.anchor().frontLsn(), wal.nextLsn());
    this.dueDeadBytes = sizes.worthBytes() - (logBytes - liveBytes - indexBytes);
  }

  long movedBytes() {
    return movedBytes.get();
  }

  /** Returns whether enough has died since the last pass. Any thread may call it. */
  boolean isDue() {
    return journal.deadBytes() >= dueDeadBytes;
  }

  long nanosUntilDue() {
    return isDue() ? 0 : policy.nanosUntilDue();
  }

  /** Makes one pass. */
  void reclaim(boolean isFull, Upkeep upkeep) throws IOException {
    long deadBytes = journal.deadBytes();
    dueDeadBytes = deadBytes + sizes.worthBytes();
    try {
      long frontLsn = anchorage.anchor().frontLsn();
      Survey survey = new Survey(wal, frontLsn, table, anchorage.chunks(), sizes.stepBytes() / 2);
      // A survey looks at every live entry, so there are fewer of them in a large log.
      dueDeadBytes = deadBytes + Math.max(sizes.worthBytes(), survey.end().liveBytes() / 32);
      Survey.Stop target =
          isFull
              ? policy.chooseWhenFull(survey, journal.ration().isUsedUp())
              : policy.choose(survey);
      if (target != null) {
        moveFront(survey.stepsTo(target, sizes.stepBytes()), upkeep);
      }
    } catch (WalFullException e) {
      policy.reset();
      throw new WalFullException(
          "The log is full, and its headroom cannot take the copies of the oldest entries. Truncate those, or give it more room",
          e);
    } catch (IOException | RuntimeException | Error e) {
      policy.reset();
      dueDeadBytes = deadBytes + 1; // Any truncation may be that of the entry which is in the way.
      throw e;
    }
  }

  private void moveFront(List<Survey.Stop> steps, Upkeep upkeep) throws IOException {
    Pacer pacer = new Pacer(wal, upkeep, steps.get(steps.size() - 1));
    for (Survey.Stop step : steps) {
      if (step.liveBytes() > 0) {
        if (upkeep.isFull() && isKeptByOthers(wal)) {
          return; // Copies would use up the headroom, and free nothing.
        }
        wal.sync(step.lsn()); // Only durable entries move: StreamState relies on that.
        copyBefore(step.lsn(), pacer);
      }
      anchorage.moveFront(step.lsn());
      upkeep.noteFreeing();
    }
  }

  /** Returns whether the archiver or a backup keeps what lies before the front. */
  static boolean isKeptByOthers(Wal wal) {
    return !wal.stats().retainedBy().equals("checkpoint");
  }

  private void copyBefore(long lsn, Pacer pacer) throws IOException {
    List<Old> entries = new ArrayList<>();
    for (StreamState stream : table.all()) {
      stream.visit(place -> {}, run -> collect(stream, run, lsn, entries));
      if (!stream.restateBefore(lsn).isEmpty()) {
        pacer.pace(copy(stream, () -> stream.restateBefore(lsn)));
      }
    }
    entries.sort(Comparator.comparingLong(old -> old.address().lsn()));
    try (Fetcher fetcher = new Fetcher(wal)) {
      for (Old old : entries) {
        if (isStillThere(old)) {
          Change moved = fetcher.fetch(old.address()).moved();
          pacer.pace(copy(old.stream(), () -> isStillThere(old) ? List.of(moved) : List.of()));
        }
      }
    }
  }

  private static void collect(StreamState stream, Run run, long beforeLsn, List<Old> entries) {
    if (run.firstLsn() < beforeLsn) {
      Run.Cursor cursor = run.cursorAt(run.firstIndex());
      do {
        entries.add(
            new Old(stream, new StreamState.Address(stream.id(), cursor.index, cursor.lsn)));
      } while (cursor.next() && cursor.lsn < beforeLsn);
    }
  }

  private static boolean isStillThere(Old old) {
    StreamState.Address now = old.stream().find(old.address().index());
    return now != null && now.lsn() == old.address().lsn();
  }

  /** Writes records that are chosen in the stream's turn, and returns their size. */
  private long copy(StreamState stream, Supplier<List<Change>> records) throws WalException {
    long bytesBefore = movedBytes.get();
    stream.turn.hold(
        Patience.endless(),
        () -> {
          for (Change change : records.get()) {
            movedBytes.addAndGet(
                journal.write(stream, change, wal.usingHeadroom(), Patience.endless()));
          }
          return true;
        });
    return movedBytes.get() - bytesBefore;
  }
}
