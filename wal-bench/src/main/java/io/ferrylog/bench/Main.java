package io.ferrylog.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.ferrylog.bench.os.Machine;
import io.ferrylog.bench.packing.PackingCommand;
import io.ferrylog.bench.report.Page;
import io.ferrylog.bench.report.Report;
import io.ferrylog.bench.result.Results;
import io.ferrylog.bench.result.ResultsFile;
import io.ferrylog.bench.result.Sample;
import io.ferrylog.bench.streams.StreamsCommand;
import io.ferrylog.bench.suite.Cases;
import io.ferrylog.bench.suite.ForkOptions;
import io.ferrylog.bench.suite.Forks;
import io.ferrylog.bench.suite.Group;
import io.ferrylog.bench.suite.Run;
import io.ferrylog.bench.suite.Selection;
import io.ferrylog.bench.suite.Trial;
import io.ferrylog.bench.turns.TurnsCommand;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the suite and writes its report. The exit status is 1 if a trial failed. */
@Command(
    name = "java -jar wal-bench.jar",
    description = "Measures Ferrylog beside its peers.",
    subcommands = {TurnsCommand.class, StreamsCommand.class, PackingCommand.class},
    sortOptions = false,
    usageHelpWidth = 100)
public final class Main implements Callable<Integer> {
  @Mixin Selection selection = new Selection();

  @Option(names = "--dir", description = "Where the logs are written; by default in --out.")
  @Nullable Path dir;

  @Option(names = "--out", description = "Where the results go (${DEFAULT-VALUE}).")
  Path out = Path.of("target", "bench");

  @Mixin ForkOptions forkOptions = new ForkOptions();

  @Option(names = "--resume", description = "Go on with the last run, skipping its clean rounds.")
  boolean resume;

  @Option(names = "--report", description = "Measure nothing; report on the saved results.")
  boolean reportOnly;

  @Option(
      names = "--page",
      description = "Also fill the slots of this page, if every figure has five clean rounds.")
  @Nullable Path page;

  @Option(names = "--list", description = "List the groups and their cases.")
  boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final PrintStream console =
      new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
  private final List<Group> groups = Cases.groups();
  private final String arguments;

  private Main(String[] args) {
    arguments = String.join(" ", args);
  }

  public static void main(String[] args) {
    System.setProperty("java.awt.headless", "true");
    System.exit(
        new CommandLine(new Main(args))
            .setExecutionExceptionHandler(
                (error, command, parsed) -> {
                  if (!(error instanceof IllegalArgumentException
                      || error instanceof IOException)) {
                    throw error;
                  }
                  command.getErr().println(error);
                  return CommandLine.ExitCode.USAGE;
                })
            .execute(args));
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (list) {
      for (Group group : groups) {
        console.printf("%-20s %s%n", group.name(), group.title());
        group.cases().forEach(each -> console.printf("  %-18s %s%n", each.name(), each.title()));
      }
      console.printf("%-20s %s%n", Cases.HEADLINE, String.join(", ", Cases.HEADLINE_GROUPS));
      return 0;
    }
    Path home = Files.createDirectories(selection.isSearch() ? out.resolve("search") : out);
    ResultsFile file = new ResultsFile(home.resolve("results.tsv"));
    int failures = reportOnly ? 0 : measure(selection.trials(), home, file);

    Results results = file.read();
    Report report = new Report(groups, results);
    if (selection.isSearch()) {
      selection.peerSettings().storeWinners(results);
      console.println("The winners are stored.");
    } else {
      Results shown = reportOnly ? results : results.ofRun(lastRun(file));
      console.printf("%n%s%n", new Report(groups, shown).targets());
    }
    Page.create(home.resolve("report.md"), report);
    console.println("All figures and charts: " + home.resolve("report.md"));
    long disturbed = results.disturbedTrials();
    if (disturbed > 0) {
      console.println(
          disturbed + " trials met a busy machine; --resume repeats those of the last run");
    }
    if (failures > 0) {
      console.println(failures + " trials failed; see " + home.resolve("jmh.log"));
    }
    if (page != null) {
      Page.publish(page, report);
    }
    return failures == 0 ? 0 : 1;
  }

  private int measure(List<Trial> trials, Path home, ResultsFile file)
      throws IOException, InterruptedException {
    Path logs = dir == null ? home : Files.createDirectories(dir);
    String id = resume ? lastRun(file) : startRun(file, logs);
    PrintStream errors = System.err;
    try (PrintStream jmhLog =
        new PrintStream(
            Files.newOutputStream(home.resolve("jmh.log"), CREATE, APPEND), true, UTF_8)) {
      Forks forks = new Forks(logs, forkOptions, jmhLog);
      // JMH relays to these what the peers print.
      System.setOut(jmhLog);
      System.setErr(jmhLog);
      // A hook, so that an interrupted run leaves no gigabytes behind.
      Runtime.getRuntime().addShutdownHook(new Thread(forks::close));
      console.println(trials.size() + " trials");
      Instant start = Instant.now();
      return new Run(id, forks, file).complete(trials, sample -> printProgress(start, sample));
    } finally {
      System.setErr(errors);
    }
  }

  private void printProgress(Instant start, Sample sample) {
    long seconds = Duration.between(start, Instant.now()).toSeconds();
    console.printf("%2d:%02d %s%n", seconds / 60, seconds % 60, Report.progress(groups, sample));
  }

  private String startRun(ResultsFile file, Path logs) throws IOException {
    String id = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    String command = ("java -jar wal-bench.jar " + arguments).strip();
    file.addRun(id, "`" + command + "` on " + Machine.describe(logs) + ".");
    return id;
  }

  private static String lastRun(ResultsFile file) throws IOException {
    SortedMap<String, String> runs = file.read().runs();
    if (runs.isEmpty()) {
      throw new IllegalArgumentException(file.path() + " holds no run");
    }
    return runs.lastKey();
  }
}
