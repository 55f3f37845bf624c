package io.ferrylog.bench.suite;

import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.ResultsFile;
import io.ferrylog.bench.result.Sample;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.openjdk.jmh.runner.RunnerException;

/**
 * Works through trials, saving each outcome at once. A trial that fails is saved as a failure, and
 * the rest go on.
 *
 * @param id when the run started; given that of an earlier run, this one goes on with it
 */
public record Run(String id, Forks forks, ResultsFile file) {
  /** Makes each trial that has no clean result in this run yet, and returns how many failed. */
  public int complete(List<Trial> trials, Consumer<Sample> progress)
      throws IOException, InterruptedException {
    List<Sample> earlier = file.read().samples();
    int failures = 0;
    for (Trial trial : trials) {
      if (earlier.stream().noneMatch(sample -> isCleanResultOf(trial, sample))) {
        Sample sample = attempt(trial);
        file.add(sample);
        progress.accept(sample);
        failures += sample.succeeded() ? 0 : 1;
      }
    }
    return failures;
  }

  private boolean isCleanResultOf(Trial trial, Sample sample) {
    return sample.succeeded()
        && !sample.disturbed()
        && sample.run().equals(id)
        && sample.caseName().equals(trial.of().name())
        && sample.entry().equals(trial.entry())
        && sample.round() == trial.round();
  }

  private Sample attempt(Trial trial) throws IOException, InterruptedException {
    try {
      Map<Metric, Double> figures = forks.run(trial, trial.workloadGiven(file.read()));
      trial.requireEnoughSyncs(figures);
      return new Sample(id, trial.of().name(), trial.entry(), trial.round(), figures, "");
    } catch (RunnerException | TimeoutException | IllegalStateException e) {
      String failure = rootCause(e).toString();
      return new Sample(id, trial.of().name(), trial.entry(), trial.round(), Map.of(), failure);
    }
  }

  /** JMH hands on what a benchmark threw as a suppressed exception of a cause. */
  private static Throwable rootCause(Throwable error) {
    if (error.getCause() != null) {
      return rootCause(error.getCause());
    }
    return error.getSuppressed().length > 0 ? rootCause(error.getSuppressed()[0]) : error;
  }
}
