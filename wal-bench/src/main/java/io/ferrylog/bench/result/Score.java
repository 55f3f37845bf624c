package io.ferrylog.bench.result;

import java.util.Arrays;
import java.util.List;

/**
 * All that one run measured of one entry in one case. There is at least one sample. Figures come
 * from the clean rounds, and from the disturbed ones only if there is no other.
 */
public record Score(List<Sample> samples) {
  /** The fewest clean rounds from which a figure is published. */
  public static final int ROUNDS_TO_PUBLISH = 5;

  private static final double MAX_WARM_JIT_PERCENT = 10;

  public Entry entry() {
    return samples.get(0).entry();
  }

  public String run() {
    return samples.get(0).run();
  }

  /** The median over the rounds, or NaN if none has that figure. */
  public double median(Metric metric) {
    double[] sorted = sorted(metric);
    int count = sorted.length;
    return count == 0 ? Double.NaN : (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  }

  /** The lowest figure of a round, or NaN if none has that figure. */
  public double min(Metric metric) {
    return Arrays.stream(sorted(metric)).min().orElse(Double.NaN);
  }

  /** The highest figure of a round, or NaN if none has that figure. */
  public double max(Metric metric) {
    return Arrays.stream(sorted(metric)).max().orElse(Double.NaN);
  }

  /** How many rounds had the machine to themselves. */
  public int cleanRounds() {
    return (int) samples.stream().filter(sample -> !sample.disturbed()).count();
  }

  /** Whether the JIT compilers were still at work in the median round. */
  public boolean cold() {
    return median(Metric.JIT_PERCENT) > MAX_WARM_JIT_PERCENT;
  }

  private double[] sorted(Metric metric) {
    boolean anyClean = cleanRounds() > 0;
    return samples.stream()
        .filter(sample -> !anyClean || !sample.disturbed())
        .mapToDouble(sample -> sample.figures().getOrDefault(metric, Double.NaN))
        .filter(value -> !Double.isNaN(value))
        .sorted()
        .toArray();
  }
}
