package io.ferrylog.bench.rounds;

import io.ferrylog.bench.os.Machine;
import io.ferrylog.bench.turns.Scratch;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that prints each case's figures as the case ends. */
public abstract class RoundsCommand implements Callable<Integer> {
  /** One case. */
  protected interface Measurement {
    Figures take(Setting setting) throws IOException, InterruptedException;
  }

  @Option(
      names = {"-c", "--cases"},
      split = ",",
      paramLabel = "NAME",
      description = "Only these cases.")
  List<String> cases = new ArrayList<>();

  @Option(names = "--rounds", description = "Measured rounds, after one more (${DEFAULT-VALUE}).")
  int rounds = 7;

  @Option(
      names = "--scale",
      description = "Shrinks times and amounts, for a trial (${DEFAULT-VALUE}).")
  double scale = 1;

  @Option(names = "--dir", description = "Where the logs are written (${DEFAULT-VALUE}).")
  Path dir = Path.of("target", "bench");

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Spec
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  CommandSpec spec;

  /** Returns the cases by name, in the order in which they run. */
  protected abstract Map<String, Measurement> measurements();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (rounds < 1 || rounds > 1000 || !(scale >= 0.001 && scale <= 10)) {
      throw new IllegalArgumentException(
          "--rounds is from 1 to 1000, and --scale from 0.001 to 10");
    }
    Map<String, Measurement> all = measurements();
    if (!all.keySet().containsAll(cases)) {
      throw new IllegalArgumentException("the cases are " + all.keySet() + ", not " + cases);
    }
    PrintWriter out = spec.commandLine().getOut();
    out.printf("On %s.%n", Machine.describe(Files.createDirectories(dir)));
    for (Map.Entry<String, Measurement> each : all.entrySet()) {
      if (cases.isEmpty() || cases.contains(each.getKey())) {
        try (Scratch scratch = new Scratch(dir)) {
          Figures figures = each.getValue().take(new Setting(scratch.path(), rounds, scale));
          out.printf("%n%s%n%s", each.getKey(), figures);
        }
      }
    }
    return CommandLine.ExitCode.OK;
  }
}
