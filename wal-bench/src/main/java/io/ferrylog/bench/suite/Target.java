package io.ferrylog.bench.suite;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Metric;
import java.util.List;

/** What Ferrylog aims for: a figure no worse than {@code factor} times that of a reference. */
public record Target(Metric metric, double factor, Reference reference) {
  /** What a figure is divided by. */
  public sealed interface Reference {}

  /** The best figure that any of these contenders has in the named case. */
  public record BestOf(String caseName, List<Contender> contenders) implements Reference {}

  /** A number that is not measured. */
  public record Fixed(double value) implements Reference {}
}
