package io.ferrylog.bench.turns;

import io.ferrylog.bench.report.Figures;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** One figure of one variant, over the rounds. */
final class Rounds {
  private final double[] sorted;

  private Rounds(DoubleStream values) {
    sorted = values.sorted().toArray();
  }

  static <T> Rounds of(List<T> own, ToDoubleFunction<T> figure) {
    return new Rounds(own.stream().mapToDouble(figure));
  }

  /**
   * Pairing by round cancels noise that lasts longer than a round; a ratio of medians would not.
   */
  static <T> Rounds ratios(List<T> own, List<T> reference, ToDoubleFunction<T> figure) {
    return new Rounds(
        IntStream.range(0, own.size())
            .mapToDouble(
                i -> figure.applyAsDouble(own.get(i)) / figure.applyAsDouble(reference.get(i))));
  }

  double median() {
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  String range() {
    return Figures.number(sorted[0]) + " to " + Figures.number(sorted[sorted.length - 1]);
  }
}
