package io.ferrylog.bench.report;

import static io.ferrylog.bench.report.Figures.number;
import static io.ferrylog.bench.report.Figures.range;
import static io.ferrylog.bench.report.Figures.ratio;

import io.ferrylog.bench.result.Entry;
import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.Results;
import io.ferrylog.bench.result.Sample;
import io.ferrylog.bench.result.Score;
import io.ferrylog.bench.suite.Case;
import io.ferrylog.bench.suite.Group;
import io.ferrylog.bench.suite.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The results as pieces of Markdown. */
public record Report(List<Group> groups, Results results) {
  /** In a group's table, it follows the case, the contender and the figure that ranks them. */
  private static final int RANGE_COLUMN = 3;

  /** One line about a trial that has just ended. */
  public static String progress(List<Group> groups, Sample sample) {
    List<String> figures = new ArrayList<>();
    for (Group group : groups) {
      if (group.cases().stream().anyMatch(each -> each.name().equals(sample.caseName()))) {
        group.columns().stream()
            .filter(sample.figures()::containsKey)
            .forEach(
                m ->
                    figures.add(number(sample.figures().getOrDefault(m, 0.0)) + " " + m.heading()));
      }
    }
    if (sample.disturbed()) {
      figures.add("DISTURBED");
    }
    String outcome = sample.succeeded() ? String.join("; ", figures) : "FAILED " + sample.failure();
    return "%-16s %-34s %s".formatted(sample.caseName(), sample.entry().label(), outcome);
  }

  /** Each target of each case that has been run, with its ratio and whether it is met. */
  public String targets() {
    Table table =
        new Table(
            List.of(
                "Work",
                "Figure",
                "Ferrylog",
                "Range",
                "Against",
                "Range",
                "Ratio",
                "Target",
                "Met"));
    for (Group group : groups) {
      for (Case each : group.cases()) {
        if (!results.current(each.name()).isEmpty()) {
          for (Target target : each.targets()) {
            table.add(targetRow(each, Verdict.judge(each.name(), target, results)));
          }
        }
      }
    }
    return table.toString();
  }

  private static List<String> targetRow(Case each, Verdict verdict) {
    Target target = verdict.target();
    String bound = target.metric().higherIsBetter() ? "≥ " : "≤ ";
    boolean plainLimit = target.reference() instanceof Target.Fixed && target.factor() == 1;
    List<String> outcome = new ArrayList<>();
    outcome.add(!verdict.measured() ? "not measured" : verdict.met() ? "yes" : "**no**");
    outcome.addAll(verdict.notes());
    outcome.addAll(verdict.doubts());
    return List.of(
        each.title(),
        target.metric().heading(),
        number(verdict.figure()),
        verdict.ours().map(score -> range(score, target.metric())).orElse(""),
        plainLimit ? "" : (number(verdict.reference()) + " " + verdict.referenceName()).strip(),
        verdict.theirs().map(score -> range(score, target.metric())).orElse(""),
        plainLimit ? "" : ratio(verdict.ratio()),
        bound + (plainLimit ? number(verdict.reference()) : ratio(target.factor())),
        String.join("; ", outcome));
  }

  /** Every entry's figures and settings, and its failures, unless nothing of the group has run. */
  Optional<String> details(Group group) {
    List<String> headings = new ArrayList<>(List.of("Case", "Contender"));
    group.columns().forEach(metric -> headings.add(metric.heading()));
    headings.add(RANGE_COLUMN, "Range");
    headings.addAll(List.of("Clean rounds", Metric.JIT_PERCENT.heading(), "Settings"));
    Table table = new Table(headings);
    StringBuilder failures = new StringBuilder();
    for (Case each : group.cases()) {
      String title = each.title() + " (`" + each.name() + "`)";
      for (Score score : results.scores(each.name())) {
        table.add(detailRow(title, group, score));
        title = "";
      }
      for (Sample sample : results.current(each.name())) {
        if (!sample.succeeded()) {
          failures.append(
              "\n- Failed: `%s`, `%s`: %s\n"
                  .formatted(each.name(), sample.entry().label(), sample.failure()));
        }
      }
    }
    return table.isEmpty() && failures.isEmpty()
        ? Optional.empty()
        : Optional.of(table.toString() + failures);
  }

  private static List<String> detailRow(String title, Group group, Score score) {
    Entry entry = score.entry();
    List<String> cells = new ArrayList<>(List.of(title, entry.contender().label()));
    group.columns().forEach(metric -> cells.add(number(score.median(metric))));
    cells.add(RANGE_COLUMN, range(score, group.ranking()));
    cells.add(score.cleanRounds() + " of " + score.samples().size());
    cells.add(
        number(Math.rint(score.median(Metric.JIT_PERCENT))) + (score.cold() ? " **cold**" : ""));
    cells.add(entry.settings().isEmpty() ? "" : "`" + entry.settings() + "`");
    return cells;
  }

  /** Each entry that has figures, but from too few clean rounds to publish them. */
  List<String> unfitToPublish() {
    List<String> unfit = new ArrayList<>();
    for (Group group : groups) {
      for (Case each : group.cases()) {
        for (Score score : results.scores(each.name())) {
          if (score.cleanRounds() < Score.ROUNDS_TO_PUBLISH) {
            unfit.add(
                "%s, %s: %d".formatted(each.name(), score.entry().label(), score.cleanRounds()));
          }
        }
      }
    }
    return unfit;
  }

  /** The machine and command of each run that a figure comes from. */
  String runs() {
    Set<String> used = new TreeSet<>();
    for (Group group : groups) {
      for (Case each : group.cases()) {
        results.current(each.name()).forEach(sample -> used.add(sample.run()));
      }
    }
    StringBuilder text = new StringBuilder();
    used.forEach(run -> text.append("- %s: %s\n".formatted(run, results.runs().get(run))));
    return text.toString();
  }
}
