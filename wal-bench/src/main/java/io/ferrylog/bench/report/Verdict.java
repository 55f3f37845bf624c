package io.ferrylog.bench.report;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.Results;
import io.ferrylog.bench.result.Score;
import io.ferrylog.bench.suite.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * How Ferrylog did against one target. A figure that was not measured is NaN.
 *
 * @param caveats what makes the comparison less than it claims to be
 */
record Verdict(
    Target target, double figure, double reference, String referenceName, List<String> caveats) {
  static Verdict judge(String caseName, Target target, Results results) {
    Metric metric = target.metric();
    Optional<Score> ours = results.best(caseName, metric, e -> e.contender() == Contender.FERRYLOG);
    double figure = ours.map(score -> score.median(metric)).orElse(Double.NaN);
    List<String> caveats = new ArrayList<>();
    ours.map(score -> score.entry().settings())
        .filter(settings -> !settings.isEmpty())
        .ifPresent(settings -> caveats.add("with `" + settings + "`"));
    if (target.reference() instanceof Target.Fixed fixed) {
      return new Verdict(target, figure, fixed.value(), "", caveats);
    }

    Target.BestOf bestOf = (Target.BestOf) target.reference();
    Optional<Score> theirs =
        results.best(bestOf.caseName(), metric, e -> bestOf.contenders().contains(e.contender()));
    if (theirs.isEmpty()) {
      return new Verdict(target, figure, Double.NaN, "", caveats);
    }
    for (Contender contender : bestOf.contenders()) {
      Optional<Score> score =
          results.best(bestOf.caseName(), metric, e -> e.contender() == contender);
      if (score.isEmpty()) {
        caveats.add("without " + contender.label());
      } else if (ours.isPresent() && !ours.get().run().equals(score.get().run())) {
        caveats.add(contender.label() + " from another run");
      }
    }
    boolean sameCase = bestOf.caseName().equals(caseName);
    String name = sameCase ? theirs.get().entry().contender().label() : bestOf.caseName();
    return new Verdict(target, figure, theirs.get().median(metric), name, caveats);
  }

  double ratio() {
    return figure / reference;
  }

  boolean measured() {
    return !Double.isNaN(figure) && !Double.isNaN(reference);
  }

  boolean met() {
    return measured() && !target.metric().beats(target.factor() * reference, figure);
  }
}
