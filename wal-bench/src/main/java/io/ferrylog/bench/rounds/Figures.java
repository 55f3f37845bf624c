package io.ferrylog.bench.rounds;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What a case has measured: named figures, each with a value for every round. */
public final class Figures {
  private final Map<String, List<Double>> values = new LinkedHashMap<>();

  public void add(String name, double value) {
    values.computeIfAbsent(name, unused -> new ArrayList<>()).add(value);
  }

  /** Returns a line for each figure, with its median and its range. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    values.forEach(
        (name, rounds) -> {
          List<Double> sorted = rounds.stream().sorted().toList();
          text.append(
              String.format(
                  Locale.ROOT,
                  "  %-52s %12s  (%s to %s)%n",
                  name,
                  number(sorted.get(sorted.size() / 2)),
                  number(sorted.get(0)),
                  number(sorted.get(sorted.size() - 1))));
        });
    return text.toString();
  }

  private static String number(double value) {
    return String.format(Locale.ROOT, value >= 100 ? "%,.0f" : "%.2f", value);
  }
}
