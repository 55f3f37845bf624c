package io.ferrylog.bench.streams;

import io.ferrylog.bench.os.Machine;
import io.ferrylog.bench.turns.Scratch;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code streams} command. It prints each case's figures as the case ends. */
@Command(
    name = "streams",
    description = "Measures streams beside one plain log.",
    sortOptions = false,
    usageHelpWidth = 100)
public final class StreamsCommand implements Callable<Integer> {
  private static final Map<String, Measurement> CASES = new LinkedHashMap<>();

  static {
    CASES.put("commit", setting -> Throughput.commits(setting, 64));
    CASES.put("append-1", setting -> Throughput.appends(setting, 1));
    CASES.put("append-16", setting -> Throughput.appends(setting, 16));
    CASES.put("open", Opening::measure);
    CASES.put("space", SpaceUse::measure);
    CASES.put("reclaim", ReclaimLatency::measure);
  }

  private interface Measurement {
    Figures take(Setting setting) throws IOException, InterruptedException;
  }

  @Option(
      names = {"-c", "--cases"},
      split = ",",
      paramLabel = "NAME",
      description = "Only these: commit, append-1, append-16, open, space, reclaim.")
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

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (rounds < 1 || rounds > 1000 || !(scale >= 0.001 && scale <= 10)) {
      throw new IllegalArgumentException(
          "--rounds is from 1 to 1000, and --scale from 0.001 to 10");
    }
    if (!CASES.keySet().containsAll(cases)) {
      throw new IllegalArgumentException("the cases are " + CASES.keySet() + ", not " + cases);
    }
    PrintWriter out = spec.commandLine().getOut();
    out.printf("On %s.%n", Machine.describe(Files.createDirectories(dir)));
    for (Map.Entry<String, Measurement> each : CASES.entrySet()) {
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
