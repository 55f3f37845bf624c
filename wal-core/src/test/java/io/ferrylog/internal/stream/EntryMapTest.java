package io.ferrylog.internal.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class EntryMapTest {
  @Test
  void agreesWithASortedMap() {
    for (int seed = 0; seed < 100; seed++) {
      Random random = new Random(seed);
      EntryMap map = new EntryMap();
      TreeMap<Long, Place> model = new TreeMap<>();
      long lsn = 1;
      for (int step = 0; step < 60; step++) {
        long from = 1L + random.nextInt(400);
        long to = from + random.nextInt(random.nextBoolean() ? 3 : 150);
        if (random.nextInt(3) == 0) {
          map.remove(from, to);
          model.subMap(from, to).clear();
        } else {
          for (long index = from; index < to; index++) {
            lsn += 1L << random.nextInt(40);
            Place place = new Place(lsn, 1 << random.nextInt(28));
            map.put(index, place);
            model.put(index, place);
          }
        }
        check(map, model);
      }
      EntryMap loaded = new EntryMap();
      map.runs().forEach(run -> loaded.put(Run.of(Change.parse(run.toChange(1).encode()))));
      check(loaded, model);
    }
  }

  private static void check(EntryMap map, NavigableMap<Long, Place> model) {
    assertThat(LongStream.range(0, 560).map(map::lsnOf).toArray())
        .isEqualTo(
            LongStream.range(0, 560).map(i -> model.getOrDefault(i, Place.NONE).lsn()).toArray());
    assertThat(map.count()).isEqualTo(model.size());
    assertThat(map.bytes()).isEqualTo(model.values().stream().mapToLong(Place::bytes).sum());
    assertThat(map.endIndex()).isEqualTo(model.isEmpty() ? 0 : model.lastKey() + 1);
  }
}
