package io.ferrylog.bench.result;

import java.util.List;

/** All that one run measured of one entry in one case. There is at least one sample. */
public record Score(List<Sample> samples) {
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

  /** The distance between the extreme rounds as a share of the median, or NaN with under two. */
  public double spread(Metric metric) {
    double[] sorted = sorted(metric);
    int count = sorted.length;
    return count < 2 ? Double.NaN : (sorted[count - 1] - sorted[0]) / median(metric);
  }

  private double[] sorted(Metric metric) {
    return samples.stream()
        .mapToDouble(sample -> sample.figures().getOrDefault(metric, Double.NaN))
        .filter(value -> !Double.isNaN(value))
        .sorted()
        .toArray();
  }
}
