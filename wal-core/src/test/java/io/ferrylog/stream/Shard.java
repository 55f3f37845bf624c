package io.ferrylog.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.error.WalFullException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * One writer of the model, with streams of its own. It remembers each state that its changes have
 * led through since the last recovery, and when each change began and ended.
 */
final class Shard {
  private static final int STREAMS = 5;

  private static final class Version {
    final SortedMap<String, Expected> streams;
    final long beganTick;
    long endedTick = Long.MAX_VALUE;

    Version(SortedMap<String, Expected> streams, long beganTick) {
      this.streams = streams;
      this.beganTick = beganTick;
    }
  }

  /** When the newest change began that is surely kept, and the oldest ended that is surely lost. */
  record Match(long newestKeptBeganTick, long oldestLostEndedTick) {}

  private interface Call {
    /** Returns false if there was no room. */
    boolean make() throws Exception;
  }

  private final String prefix;
  private final Random random;
  private final AtomicLong ticks;

  /** Every change that ended before this tick, of any shard, has been promised to be durable. */
  private final AtomicLong durableTick;

  private final List<Version> versions = new ArrayList<>();
  private SortedMap<String, Expected> draft = new TreeMap<>();
  private long refusals;

  /** How many of the versions {@code durableIndex} has vouched for. */
  private int promisedVersions;

  Shard(int number, long seed, AtomicLong ticks, AtomicLong durableTick) {
    this.prefix = number + "/";
    this.random = new Random(seed);
    this.ticks = ticks;
    this.durableTick = durableTick;
    startFrom(new TreeMap<>());
  }

  long refusals() {
    return refusals;
  }

  private SortedMap<String, Expected> partOf(SortedMap<String, Expected> all) {
    return new TreeMap<>(all.subMap(prefix, prefix + "~"));
  }

  void startFrom(SortedMap<String, Expected> recovered) {
    versions.clear();
    promisedVersions = 1;
    versions.add(new Version(partOf(recovered), -1));
    versions.get(0).endedTick = -1;
  }

  Match match(SortedMap<String, Expected> recovered) {
    SortedMap<String, Expected> found = partOf(recovered);
    int[] equal =
        IntStream.range(0, versions.size())
            .filter(i -> versions.get(i).streams.equals(found))
            .toArray();
    assertThat(equal)
        .as("%s is none of its versions, the last being %s", found, now())
        .isNotEmpty();
    int lost = equal[equal.length - 1] + 1;
    assertThat(lost).as("versions that are kept").isGreaterThanOrEqualTo(promisedVersions);
    return new Match(
        versions.get(equal[0]).beganTick,
        lost < versions.size() ? versions.get(lost).endedTick : Long.MAX_VALUE);
  }

  private SortedMap<String, Expected> now() {
    return versions.get(versions.size() - 1).streams;
  }

  void work(WalStreams streams, int changes) throws Exception {
    for (int i = 0; i < changes; i++) {
      draft = new TreeMap<>(now());
      WalStream stream = streams.stream(someName());
      if (!change(streams, stream)) {
        refusals++;
        draft = new TreeMap<>(now());
        truncateBefore(streams.stream(someName()));
      }
      check(stream);
    }
  }

  /** The higher numbers are seldom touched, so that their entries get in the way. */
  private String someName() {
    return prefix + (random.nextInt(20) == 0 ? random.nextInt(STREAMS) : random.nextInt(2));
  }

  private Expected drafted(String name) {
    return draft.getOrDefault(name, Expected.NEW);
  }

  private long someIndex(Expected stream) {
    return stream.firstIndex() + random.nextInt(stream.entries().size() + 1);
  }

  private boolean change(WalStreams streams, WalStream stream) throws Exception {
    int choice = random.nextInt(100);
    if (choice < 70) {
      return append(stream);
    }
    if (choice < 76) {
      return truncateBefore(stream);
    }
    if (choice < 79) {
      long tick = ticks.incrementAndGet();
      if (random.nextBoolean()) {
        streams.sync();
      } else {
        streams.syncAsync().get();
      }
      promise(tick);
      return true;
    }
    StreamBatch batch = new StreamBatch();
    for (int i = random.nextBoolean() ? 0 : random.nextInt(6); i >= 0; i--) {
      addChange(batch, someName());
    }
    return attempt(
        random.nextBoolean()
            ? () -> streams.apply(batch) != null
            : () -> streams.tryApply(batch, Duration.ofMillis(1)).isPresent());
  }

  private void promise(long tick) {
    durableTick.accumulateAndGet(tick, Math::max);
  }

  private boolean append(WalStream stream) throws Exception {
    long token = Payloads.random(random, random.nextInt(10) == 0 ? 6000 : 1000);
    ByteBuffer payload = Payloads.of(token);
    long index = drafted(stream.name()).nextIndex();
    draft.put(stream.name(), drafted(stream.name()).with(token));
    int form = random.nextInt(12);
    boolean appended =
        attempt(
            () -> {
              long given = form < 3 ? stream.tryAppend(payload) : stream.append(payload);
              assertThat(given).isIn(index, form < 3 ? WalStream.NO_INDEX : index);
              return given == index;
            });
    long tick = versions.get(versions.size() - 1).beganTick;
    if (appended && form == 11) {
      stream.sync();
      assertThat(stream.durableIndex()).isEqualTo(index);
    }
    if (appended && stream.durableIndex() >= index) {
      promisedVersions = versions.size();
      promise(tick);
    }
    return appended;
  }

  private boolean truncateBefore(WalStream stream) throws Exception {
    Expected old = drafted(stream.name());
    long index = Math.max(someIndex(old), someIndex(old));
    draft.computeIfPresent(stream.name(), (name, it) -> it.between(index, it.nextIndex()));
    return attempt(
        () -> {
          stream.truncateBefore(index);
          return true;
        });
  }

  private void addChange(StreamBatch batch, String name) {
    Expected old = drafted(name);
    long index = Math.max(someIndex(old), someIndex(old));
    long token = Payloads.random(random, 300);
    switch (random.nextInt(12)) {
      case 0 -> {
        batch.delete(name);
        draft.remove(name);
      }
      case 1 -> {
        long next = random.nextBoolean() ? index : 1 + random.nextInt(1000);
        batch.reset(name, next);
        draft.put(name, old.resetTo(next));
      }
      case 2, 3, 4 -> {
        batch.truncateFrom(name, index);
        draft.computeIfPresent(name, (key, it) -> it.between(it.firstIndex(), index));
      }
      case 5 -> {
        batch.truncateBefore(name, index);
        draft.computeIfPresent(name, (key, it) -> it.between(index, it.nextIndex()));
      }
      case 6, 7 -> {
        batch.setMetadata(name, Payloads.of(token));
        draft.put(name, old.withMetadata(token));
      }
      default -> {
        batch.append(name, Payloads.of(token));
        draft.put(name, old.with(token));
      }
    }
  }

  /** A call that throws anything but a refusal stays in doubt. */
  private boolean attempt(Call call) throws Exception {
    Version version = new Version(draft, ticks.incrementAndGet());
    versions.add(version);
    try {
      if (call.make()) {
        version.endedTick = ticks.incrementAndGet();
        return true;
      }
    } catch (WalFullException e) {
      // It has changed nothing.
    }
    versions.remove(versions.size() - 1);
    return false;
  }

  private void check(WalStream stream) throws IOException {
    Expected expected = now().getOrDefault(stream.name(), Expected.NEW);
    assertThat(stream.firstIndex()).isEqualTo(expected.firstIndex());
    assertThat(stream.nextIndex()).isEqualTo(expected.nextIndex());
    assertThat(Payloads.tokenOf(stream.metadata())).isEqualTo(expected.metadata());
    long index = someIndex(expected);
    if (index < expected.nextIndex()) {
      assertThat(Payloads.tokenOf(stream.read(index))).isEqualTo(expected.entry(index));
    }
  }
}
