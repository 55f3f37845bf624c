package io.ferrylog.bench.result;

import java.util.Map;

/**
 * The outcome of one trial.
 *
 * @param run when the run that it belongs to started, in ISO 8601
 * @param failure why there are no figures, or empty
 */
public record Sample(
    String run,
    String caseName,
    Entry entry,
    int round,
    Map<Metric, Double> figures,
    String failure) {
  public boolean succeeded() {
    return failure.isEmpty();
  }
}
