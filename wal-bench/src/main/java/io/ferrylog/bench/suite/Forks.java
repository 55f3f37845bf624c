package io.ferrylog.bench.suite;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.ferrylog.bench.contender.PeerRuntime;
import io.ferrylog.bench.jmh.FiguresProfiler;
import io.ferrylog.bench.os.Commands;
import io.ferrylog.bench.os.CpuTimes;
import io.ferrylog.bench.os.SyncHook;
import io.ferrylog.bench.result.Metric;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Has JMH run trials, each in a new JVM with the sync hook preloaded and in a new directory. */
public final class Forks {
  /** A trial's time beyond its iterations, after which it counts as hung. */
  private static final long GRACE_MILLIS = 60_000;

  private static final long GRACE_MILLIS_PER_MEBIBYTE = 20;

  /** The parallel collector has the cheapest barriers, which helps the logs that allocate. */
  private static final List<String> JVM_FLAGS = List.of("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC");

  /**
   * The end of an iteration takes branches that the compiled code left out, so it is compiled
   * again. With one warm-up iteration, all of that would happen in the measured one.
   */
  private static final int WARM_UP_ITERATIONS = 3;

  private final Path tools;
  private final Path data;
  private final Path sharedMemory;
  private final Path launcher;
  private final Path oneCoreLauncher;
  private final ForkOptions forkOptions;
  private final PrintStream jmhLog;
  private volatile boolean closed;

  /** Builds the native parts. {@link #close} removes all that is put under {@code directory}. */
  public Forks(Path directory, ForkOptions forkOptions, PrintStream jmhLog)
      throws IOException, InterruptedException {
    this.forkOptions = forkOptions;
    this.jmhLog = jmhLog;
    tools = Files.createTempDirectory("wal-bench-");
    data = Files.createTempDirectory(directory, "wal-bench-").toAbsolutePath();
    sharedMemory = Files.createTempDirectory(Path.of("/dev/shm"), "wal-bench-");
    launcher = SyncHook.buildLauncher(tools, forkOptions.wrapper);
    oneCoreLauncher = SyncHook.confineToOneCore(launcher);
    PeerRuntime.unpackLibraries(tools);
  }

  Map<Metric, Double> run(Trial trial, Workload workload)
      throws IOException, InterruptedException, RunnerException, TimeoutException {
    Path directory = Files.createDirectory(data.resolve("log"));
    Path buffers = Files.createDirectory(sharedMemory.resolve("buffers"));
    long limit =
        trial.timing().warmUpMillis()
            + trial.timing().measureMillis()
            + GRACE_MILLIS
            + GRACE_MILLIS_PER_MEBIBYTE * workload.logMebibytes();
    CompletableFuture<Void> watchdog =
        CompletableFuture.runAsync(
            Forks::killChildren, CompletableFuture.delayedExecutor(limit, MILLISECONDS));
    long start = System.nanoTime();
    try {
      var output = OutputFormatFactory.createFormatInstance(jmhLog, VerboseMode.NORMAL);
      Runner runner = new Runner(options(trial, workload, directory, buffers), output);
      CpuTimes before = CpuTimes.read();
      Map<Metric, Double> figures = figures(runner.runSingle());
      CpuTimes after = CpuTimes.read();
      figures.put(Metric.OTHERS_PERCENT, after.othersPercentSince(before));
      figures.put(Metric.STOLEN_PERCENT, after.stolenPercentSince(before));
      return figures;
    } catch (RunnerException e) {
      if (closed) {
        throw new InterruptedException("the run was stopped");
      }
      if (System.nanoTime() - start >= MILLISECONDS.toNanos(limit)) {
        throw new TimeoutException("killed after " + limit / 1000 + " s");
      }
      throw e;
    } finally {
      watchdog.cancel(false);
      if (!closed) {
        Commands.removeAndSettle(buffers);
        Commands.removeAndSettle(directory);
      }
    }
  }

  private Options options(Trial trial, Workload workload, Path directory, Path buffers) {
    Timing timing = trial.timing();
    List<String> flags = new ArrayList<>(JVM_FLAGS);
    if (trial.entry().contender().isPeer()) {
      flags.addAll(PeerRuntime.jvmFlags(buffers));
      // Their threads are no daemons, and JMH would wait half a minute for them.
      flags.addAll(List.of("-Djmh.shutdownTimeout=0", "-Djmh.shutdownTimeout.step=0"));
    }
    flags.add("-Djava.io.tmpdir=" + tools);
    flags.addAll(forkOptions.jvmArgs);
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include("^" + Pattern.quote(workload.type().getName() + "." + workload.method()) + "$")
            .threads(workload.threads())
            .forks(1)
            .jvm((workload.isOnOneCore() ? oneCoreLauncher : launcher).toString())
            .jvmArgs(flags.toArray(String[]::new))
            // Or threads work on until all have stopped, and an unfair lock can make that take
            // long.
            .syncIterations(false)
            // The first passes while the log opens.
            .warmupIterations(workload.isScenario() ? 0 : 1 + WARM_UP_ITERATIONS)
            .warmupTime(TimeValue.microseconds(timing.warmUpMillis() * 1000 / WARM_UP_ITERATIONS))
            .measurementIterations(1)
            .measurementTime(TimeValue.milliseconds(timing.measureMillis()))
            .timeout(TimeValue.days(1))
            .shouldFailOnError(true)
            .param("contender", trial.entry().contender().label())
            .param("settings", trial.entry().settings())
            .param("directory", directory.toString())
            .param("warmUpMillis", Long.toString(timing.warmUpMillis()))
            .param("measureMillis", Long.toString(timing.measureMillis()));
    workload.params().forEach(options::param);
    for (String profiler : forkOptions.profilers) {
      String[] nameAndOptions = profiler.split(":", 2);
      options.addProfiler(nameAndOptions[0], nameAndOptions.length == 2 ? nameAndOptions[1] : "");
    }
    // The last profiler runs closest to the iteration, and this one times it.
    return options.addProfiler(GCProfiler.class).addProfiler(FiguresProfiler.class).build();
  }

  private static Map<Metric, Double> figures(RunResult run) {
    Map<Metric, Double> figures = new EnumMap<>(Metric.class);
    for (Metric metric : Metric.values()) {
      Result<?> result = run.getSecondaryResults().get(metric.name());
      if (result != null) {
        figures.put(metric, result.getScore());
      }
    }
    Result<?> allocated = run.getSecondaryResults().get("gc.alloc.rate.norm");
    if (allocated != null && run.getParams().getMode() == Mode.Throughput) {
      figures.put(Metric.ALLOCATED_BYTES, allocated.getScore());
    }
    return figures;
  }

  private static void killChildren() {
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
  }

  /** Ends any trial that is running, and removes the files. */
  public void close() {
    closed = true;
    killChildren();
    try {
      Commands.removeAndSettle(data);
      Commands.removeAndSettle(sharedMemory);
      Commands.removeAndSettle(tools);
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("could not remove " + List.of(data, sharedMemory, tools), e);
    }
  }
}
