package io.ferrylog.bench.suite;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Metric;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Ferrylog aims for: a figure no worse than {@code factor} times that of a reference.
 *
 * @param limit a target that takes this one's place where it asks for less
 */
public record Target(Metric metric, double factor, Reference reference, @Nullable Target limit) {
  public Target(Metric metric, double factor, Reference reference) {
    this(metric, factor, reference, null);
  }

  /** What a figure is divided by. */
  public sealed interface Reference {}

  /** The best figure that any of these contenders has in the named case. */
  public record BestOf(String caseName, List<Contender> contenders) implements Reference {}

  /** A number that is not measured. */
  public record Fixed(double value) implements Reference {}
}
