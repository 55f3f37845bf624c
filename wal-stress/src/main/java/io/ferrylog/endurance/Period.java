package io.ferrylog.endurance;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The median of each gauge over a part of the run. */
record Period(Map<Gauge, Long> medians) {
  private static final int SAMPLES = 60;

  /** Collections are rare, since they would also clean up what the log has forgotten to release. */
  private static final int HEAP_SAMPLES = 3;

  /** Takes about as long as it is told. */
  static Period observe(Duration length, Path directory) throws IOException, InterruptedException {
    Map<Gauge, List<Long>> samples = new EnumMap<>(Gauge.class);
    for (int left = SAMPLES; left > 0; left--) {
      Thread.sleep(length.toMillis() / SAMPLES);
      for (Gauge gauge : Gauge.values()) {
        if (gauge != Gauge.HEAP || left <= HEAP_SAMPLES) {
          samples.computeIfAbsent(gauge, first -> new ArrayList<>()).add(gauge.read(directory));
        }
      }
    }
    Map<Gauge, Long> medians = new EnumMap<>(Gauge.class);
    samples.forEach(
        (gauge, values) ->
            medians.put(gauge, values.stream().sorted().toList().get(values.size() / 2)));
    return new Period(medians);
  }

  List<Gauge> grownSince(Period earlier) {
    return Stream.of(Gauge.values())
        .filter(gauge -> median(gauge) > earlier.median(gauge) + gauge.slack)
        .toList();
  }

  private long median(Gauge gauge) {
    return Objects.requireNonNull(medians.get(gauge));
  }

  @Override
  public String toString() {
    return Stream.of(Gauge.values())
        .map(gauge -> median(gauge) + " " + gauge.label)
        .collect(Collectors.joining(", "));
  }
}
