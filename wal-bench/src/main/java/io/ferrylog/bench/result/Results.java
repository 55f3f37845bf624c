package io.ferrylog.bench.result;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;

import io.ferrylog.bench.contender.Contender;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Predicate;

/**
 * The samples of any number of runs. Of each contender in each case only the latest run counts, so
 * a partial run replaces what it measures and leaves the rest.
 *
 * @param runs a description of each run, by its start
 */
public record Results(SortedMap<String, String> runs, List<Sample> samples) {
  /** What one run alone measured. */
  public Results ofRun(String run) {
    return new Results(runs, samples.stream().filter(s -> s.run().equals(run)).toList());
  }

  /** The samples that count in a case. A trial that was made again counts once. */
  public List<Sample> current(String caseName) {
    List<Sample> ofCase = samples.stream().filter(s -> s.caseName().equals(caseName)).toList();
    Map<Contender, String> latestRuns = new HashMap<>();
    for (Sample sample : ofCase) {
      latestRuns.merge(
          sample.entry().contender(), sample.run(), (a, b) -> a.compareTo(b) > 0 ? a : b);
    }
    Map<Map.Entry<Entry, Integer>, Sample> trials = new LinkedHashMap<>();
    for (Sample sample : ofCase) {
      if (sample.run().equals(latestRuns.get(sample.entry().contender()))) {
        trials.put(Map.entry(sample.entry(), sample.round()), sample);
      }
    }
    return List.copyOf(trials.values());
  }

  /** How many of the trials that count have figures from a busy machine. */
  public long disturbedTrials() {
    return samples.stream()
        .map(Sample::caseName)
        .distinct()
        .flatMap(caseName -> current(caseName).stream())
        .filter(sample -> sample.succeeded() && sample.disturbed())
        .count();
  }

  /** A score for each entry of a case that has a successful trial, in the order of contenders. */
  public List<Score> scores(String caseName) {
    Map<Entry, List<Sample>> byEntry = new LinkedHashMap<>();
    for (Sample sample : current(caseName)) {
      if (sample.succeeded()) {
        byEntry.computeIfAbsent(sample.entry(), entry -> new ArrayList<>()).add(sample);
      }
    }
    return byEntry.values().stream()
        .map(Score::new)
        .sorted(comparing(score -> score.entry().contender(), naturalOrder()))
        .toList();
  }

  /** Ferrylog's score with default options, or its best if the case was only run with others. */
  public Optional<Score> ferrylog(String caseName, Metric metric) {
    return best(caseName, metric, Entry.of(Contender.FERRYLOG)::equals)
        .or(() -> best(caseName, metric, entry -> entry.contender() == Contender.FERRYLOG));
  }

  /** The best score by {@code metric} among the entries of a case that {@code among} accepts. */
  public Optional<Score> best(String caseName, Metric metric, Predicate<Entry> among) {
    return scores(caseName).stream()
        .filter(score -> among.test(score.entry()) && !Double.isNaN(score.median(metric)))
        .reduce((a, b) -> metric.beats(b.median(metric), a.median(metric)) ? b : a);
  }
}
