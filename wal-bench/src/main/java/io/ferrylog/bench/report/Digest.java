package io.ferrylog.bench.report;

import static io.ferrylog.bench.report.Figures.number;
import static io.ferrylog.bench.report.Figures.range;
import static io.ferrylog.bench.report.Figures.ratio;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Entry;
import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.Results;
import io.ferrylog.bench.result.Score;
import io.ferrylog.bench.suite.Case;
import io.ferrylog.bench.suite.Cases;
import io.ferrylog.bench.suite.Group;
import io.ferrylog.bench.suite.Mechanism;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The results as a few short tables, for a page that people read. A dagger marks a cold figure. */
final class Digest {
  private final List<Ranked> cases;
  private final Results results;

  /** A case, and the figure that ranks its entries. */
  private record Ranked(Case measured, Metric metric) {
    String name() {
      return measured.name();
    }

    String title() {
      return measured.title() + (metric == Metric.RATE ? "" : ": " + metric.heading());
    }
  }

  Digest(List<Group> groups, Results results) {
    this.cases =
        groups.stream()
            .flatMap(group -> group.cases().stream().map(each -> new Ranked(each, group.ranking())))
            .toList();
    this.results = results;
  }

  /** Ferrylog beside the best library and the bare file, in the cases of these names. */
  String summary(List<String> caseNames) {
    Table table = new Table(List.of("Work", "Ferrylog", "Best library", "Bare file"));
    for (String name : caseNames) {
      Ranked each = named(name);
      Metric metric = each.metric();
      table.add(
          List.of(
              each.title(),
              results.ferrylog(name, metric).map(s -> withRange(s, metric)).orElse("not measured"),
              best(each, entry -> Cases.LIBRARIES.contains(entry.contender()))
                  .map(s -> s.entry().contender().label() + " " + withRange(s, metric))
                  .orElse(""),
              best(each, entry -> entry.contender() == Contender.BARE)
                  .map(s -> figure(s, metric))
                  .orElse("")));
    }
    return table.unpadded();
  }

  /** Every case in which a peer beats Ferrylog, with each such peer at its best. */
  String peerWins() {
    Table table = new Table(List.of("Work", "Ferrylog", "Ahead of it"));
    for (Ranked each : cases) {
      Optional<Score> ours = results.ferrylog(each.name(), each.metric());
      String ahead = ours.map(score -> peersAhead(each, score)).orElse("");
      if (!ahead.isEmpty()) {
        table.add(List.of(each.title(), figure(ours.orElseThrow(), each.metric()), ahead));
      }
    }
    return table.isEmpty() ? "No peer won a case that was measured.\n" : table.unpadded();
  }

  private String peersAhead(Ranked each, Score ours) {
    Metric metric = each.metric();
    return List.of(Contender.values()).stream()
        .filter(Contender::isPeer)
        .flatMap(peer -> best(each, entry -> entry.contender() == peer).stream())
        .filter(theirs -> metric.beats(theirs.median(metric), ours.median(metric)))
        .map(theirs -> theirs.entry().contender().label() + " " + figure(theirs, metric))
        .collect(Collectors.joining(", "));
  }

  /** Each mechanism that was measured, beside the design that it replaces. */
  String mechanisms() {
    Table table = new Table(List.of("Mechanism", "Work", "With", "Without", "Gain"));
    for (Mechanism mechanism : Mechanism.ALL) {
      Ranked each = named(mechanism.caseName());
      Metric metric = each.metric();
      Score with = best(each, mechanism.with()::equals).orElse(null);
      Score without = best(each, mechanism.without()::equals).orElse(null);
      if (with != null && without != null) {
        double quotient = with.median(metric) / without.median(metric);
        table.add(
            List.of(
                mechanism.title(),
                each.title(),
                figure(with, metric),
                figure(without, metric),
                ratio(metric.higherIsBetter() ? quotient : 1 / quotient)));
      }
    }
    return table.unpadded();
  }

  private Ranked named(String name) {
    return cases.stream()
        .filter(each -> each.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("no case is called " + name));
  }

  private Optional<Score> best(Ranked each, Predicate<Entry> among) {
    return results.best(each.name(), each.metric(), among);
  }

  private static String figure(Score score, Metric metric) {
    return number(score.median(metric)) + (score.cold() ? "†" : "");
  }

  private static String withRange(Score score, Metric metric) {
    String range = range(score, metric);
    return figure(score, metric) + (range.isEmpty() ? "" : " (" + range + ")");
  }
}
