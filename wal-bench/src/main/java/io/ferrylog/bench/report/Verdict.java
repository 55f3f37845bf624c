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
 * @param notes what else a reader must know, such as a peer that is missing
 */
record Verdict(
    Target target, double figure, double reference, String referenceName, List<String> notes) {
  static Verdict judge(String caseName, Target target, Results results) {
    Metric metric = target.metric();
    Optional<Score> ours = results.best(caseName, metric, e -> e.contender() == Contender.FERRYLOG);
    double figure = ours.map(score -> score.median(metric)).orElse(Double.NaN);
    List<String> notes = new ArrayList<>();
    ours.map(score -> score.entry().settings())
        .filter(settings -> !settings.isEmpty())
        .ifPresent(settings -> notes.add("with `" + settings + "`"));
    if (target.reference() instanceof Target.Fixed fixed) {
      return new Verdict(target, figure, fixed.value(), "", notes);
    }

    Target.BestOf bestOf = (Target.BestOf) target.reference();
    Optional<Score> theirs =
        results.best(bestOf.caseName(), metric, e -> bestOf.contenders().contains(e.contender()));
    if (theirs.isEmpty()) {
      return new Verdict(target, figure, Double.NaN, "", notes);
    }
    for (Contender contender : bestOf.contenders()) {
      Optional<Score> score =
          results.best(bestOf.caseName(), metric, e -> e.contender() == contender);
      if (score.isEmpty()) {
        notes.add("without " + contender.label());
      } else if (ours.isPresent() && !ours.get().run().equals(score.get().run())) {
        notes.add(contender.label() + " from another run");
      }
    }
    if (theirs.get().entry().contender() == Contender.LOCKED) {
      // The baseline has no recovery, so the best library that one could use is named as well.
      results
          .best(
              bestOf.caseName(),
              metric,
              e -> e.contender() != Contender.LOCKED && bestOf.contenders().contains(e.contender()))
          .ifPresent(
              next ->
                  notes.add(
                      Figures.ratio(figure / next.median(metric))
                          + " "
                          + next.entry().contender().label()));
    }
    boolean sameCase = bestOf.caseName().equals(caseName);
    String name = sameCase ? theirs.get().entry().contender().label() : bestOf.caseName();
    return new Verdict(target, figure, theirs.get().median(metric), name, notes);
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
