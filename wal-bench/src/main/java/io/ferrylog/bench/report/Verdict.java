package io.ferrylog.bench.report;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.Results;
import io.ferrylog.bench.result.Score;
import io.ferrylog.bench.suite.Target;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * How Ferrylog did against one target. A figure that was not measured is NaN.
 *
 * @param theirs the score that the reference comes from, unless that is a fixed number
 * @param notes what else a reader must know, such as a peer that is missing
 */
record Verdict(
    Target target,
    Optional<Score> ours,
    Optional<Score> theirs,
    String referenceName,
    List<String> notes) {
  /** The verdict on a target, or on its limit if that asks for less. */
  static Verdict judge(String caseName, Target target, Results results) {
    Verdict own = judgeAlone(caseName, target, results);
    Target limit = target.limit();
    if (limit == null) {
      return own;
    }
    Verdict limited = judgeAlone(caseName, limit, results);
    if (!own.measured() || !limited.measured()) {
      return own;
    }
    return target.metric().beats(own.bar(), limited.bar())
        ? limited.beside(own)
        : own.beside(limited);
  }

  private static Verdict judgeAlone(String caseName, Target target, Results results) {
    Metric metric = target.metric();
    Optional<Score> ours = results.ferrylog(caseName, metric);
    double figure = ours.map(score -> score.median(metric)).orElse(Double.NaN);
    List<String> notes = new ArrayList<>();
    ours.map(score -> score.entry().settings())
        .filter(settings -> !settings.isEmpty())
        .ifPresent(settings -> notes.add("with `" + settings + "`"));
    if (target.reference() instanceof Target.Fixed) {
      return new Verdict(target, ours, Optional.empty(), "", notes);
    }

    Target.BestOf bestOf = (Target.BestOf) target.reference();
    Optional<Score> theirs =
        results.best(bestOf.caseName(), metric, e -> bestOf.contenders().contains(e.contender()));
    if (theirs.isEmpty()) {
      return new Verdict(target, ours, theirs, "", notes);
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
    return new Verdict(target, ours, theirs, name, notes);
  }

  /** This verdict, with the ratio and the notes of the one that it was chosen over. */
  private Verdict beside(Verdict other) {
    Set<String> both = new LinkedHashSet<>(notes);
    both.add(Figures.ratio(other.ratio()) + " " + other.referenceName);
    both.addAll(other.notes);
    return new Verdict(target, ours, theirs, referenceName, List.copyOf(both));
  }

  double figure() {
    return median(ours);
  }

  double reference() {
    return target.reference() instanceof Target.Fixed fixed ? fixed.value() : median(theirs);
  }

  private double median(Optional<Score> score) {
    return score.map(each -> each.median(target.metric())).orElse(Double.NaN);
  }

  /** The figure that would just meet the target. */
  private double bar() {
    return target.factor() * reference();
  }

  /** Why either side's figure may be off: too few clean rounds, or a JVM that was not warm. */
  List<String> doubts() {
    List<Score> sides = Stream.concat(ours.stream(), theirs.stream()).toList();
    List<String> doubts = new ArrayList<>();
    int rounds = sides.stream().mapToInt(Score::cleanRounds).min().orElse(Score.ROUNDS_TO_PUBLISH);
    if (rounds < Score.ROUNDS_TO_PUBLISH) {
      doubts.add("clean rounds: " + rounds);
    }
    sides.stream()
        .filter(Score::cold)
        .forEach(side -> doubts.add(side.entry().contender().label() + " cold"));
    return doubts;
  }

  double ratio() {
    return figure() / reference();
  }

  boolean measured() {
    return !Double.isNaN(figure()) && !Double.isNaN(reference());
  }

  boolean met() {
    return measured() && !target.metric().beats(bar(), figure());
  }
}
