package io.ferrylog.bench.suite;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Entry;
import io.ferrylog.bench.result.Metric;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One workload, those who run it, and what is expected. {@link Cases} builds them all. */
public final class Case {
  private final String name;
  private final String title;
  private final Workload workload;
  private final Pace pace;
  private final List<Entry> entries = new ArrayList<>();
  private final List<Entry> quickEntries = new ArrayList<>();
  private final List<Target> targets = new ArrayList<>();
  private @Nullable String halfRateOf;
  private @Nullable String model;

  Case(String name, String title, Workload workload, Pace pace) {
    this.name = name;
    this.title = title;
    this.workload = workload;
    this.pace = pace;
  }

  Case run(List<Contender> contenders) {
    contenders.forEach(contender -> run(contender, ""));
    return this;
  }

  /** Adds an entry for each of {@code settings}. */
  Case run(Contender contender, String... settings) {
    for (String each : settings) {
      entries.add(new Entry(contender, each));
      quickEntries.add(new Entry(contender, each));
    }
    return this;
  }

  /** Unless {@code inQuickSuite}, leaves the entries added so far to the full suite. */
  Case quick(boolean inQuickSuite) {
    if (!inQuickSuite) {
      quickEntries.clear();
    }
    return this;
  }

  Case target(Metric metric, double factor, List<Contender> bestOf) {
    return target(metric, factor, new Target.BestOf(name, bestOf));
  }

  Case target(Metric metric, double factor, Target.Reference reference) {
    targets.add(new Target(metric, factor, reference));
    return this;
  }

  /** Lowers the last target to {@code factor} times the best of others, where that is less. */
  Case orAtMost(double factor, List<Contender> bestOf) {
    Target last = targets.remove(targets.size() - 1);
    Target limit = new Target(last.metric(), factor, new Target.BestOf(name, bestOf));
    targets.add(new Target(last.metric(), last.factor(), last.reference(), limit));
    return this;
  }

  /** Sets the workload's {@code rate} to half of what the best peer reached in another case. */
  Case atHalfRateOf(String caseName) {
    halfRateOf = caseName;
    return this;
  }

  /** Has peers use what won in a like case, which keeps the search short. */
  Case tunedAs(String caseName) {
    model = caseName.equals(name) ? null : caseName;
    return this;
  }

  public String name() {
    return name;
  }

  public String title() {
    return title;
  }

  public List<Target> targets() {
    return List.copyOf(targets);
  }

  Workload workload() {
    return workload;
  }

  Pace pace() {
    return pace;
  }

  public List<Entry> entries(boolean fullSuite) {
    return List.copyOf(fullSuite ? entries : quickEntries);
  }

  Optional<String> model() {
    return Optional.ofNullable(model);
  }

  Optional<String> halfRateOf() {
    return Optional.ofNullable(halfRateOf);
  }
}
