package io.ferrylog.endurance;

import io.ferrylog.crash.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The command that runs the load, in six periods. The first warms the JVM up, and the last must
 * hold no more than the second. A failure keeps its files.
 */
@Command(
    name = "endurance",
    description =
        "Runs a mixed load on Linux, and exits with 1 if the process holds more and more.",
    sortOptions = false,
    showDefaultValues = true)
public final class Endurance implements Callable<Integer> {
  private static final int PERIODS = 6;
  private static final int MAX_MINUTES = 100_000;

  @Option(names = "--minutes", description = "How long it runs.")
  private int minutes = 30;

  @Option(names = "--seed", description = "Repeats the choices of a run, though not its timing.")
  private long seed = new SplittableRandom().nextLong(1_000_000_000);

  @Option(names = "--dir", description = "Where to make a scratch folder.")
  private Path parent = Path.of(System.getProperty("java.io.tmpdir"));

  @Option(names = "--help", usageHelp = true, description = "Shows this text.")
  boolean help;

  private Endurance() {}

  public static void main(String[] args) {
    System.exit(new CommandLine(new Endurance()).execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (minutes < 1 || minutes > MAX_MINUTES || !Files.isDirectory(parent)) {
      System.err.println(
          "--minutes is from 1 to " + MAX_MINUTES + ", and --dir must be a directory");
      return CommandLine.ExitCode.USAGE;
    }
    Path scratch = Files.createTempDirectory(parent, "ferrylog-endurance-");
    System.out.println("Seed " + seed + ", in " + scratch);
    List<Tenant> tenants =
        List.of(
            new SteadyLog(scratch.resolve("log")),
            new SteadyStreams(scratch.resolve("streams")),
            new PassingLogs(scratch.resolve("passing")));
    List<Period> periods = observe(tenants, scratch);
    for (Tenant tenant : tenants) {
      tenant.close();
    }
    List<Gauge> grown = periods.get(PERIODS - 1).grownSince(periods.get(1));
    if (!grown.isEmpty()) {
      System.out.println("FAILED: these have grown: " + grown);
      return 1;
    }
    System.out.println("passed: nothing has grown");
    Trees.delete(scratch);
    return CommandLine.ExitCode.OK;
  }

  private List<Period> observe(List<Tenant> tenants, Path scratch)
      throws IOException, InterruptedException {
    SplittableRandom random = new SplittableRandom(seed);
    Crew crew = new Crew();
    for (Tenant tenant : tenants) {
      new TreeMap<>(tenant.jobs()).forEach((name, job) -> crew.start(name, job, random.split()));
    }
    List<Period> periods = new ArrayList<>();
    for (int i = 1; i <= PERIODS; i++) {
      Period period = Period.observe(Duration.ofMinutes(minutes).dividedBy(PERIODS), scratch);
      System.out.println("Period " + i + ": " + period);
      periods.add(period);
      crew.checkProgress();
    }
    crew.stop();
    System.out.println("Steps: " + crew);
    return periods;
  }
}
