package io.ferrylog.bench.jmh;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.ferrylog.bench.result.Metric;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The ways in which committers can arrive, which decide whether waiting for them pays. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
public class CommitterScenarios {
  private static final long BACKLOG_MILLIS = 500;
  private static final long CROWD_MILLIS = 60;
  private static final int COMMITS_AFTER_DROP = 5;

  @Param("1")
  public int committers;

  /** The mean of the exponential pause after each commit, in {@link #closedLoop}. */
  @Param("0")
  public long thinkMicros;

  /** Commits a second, in {@link #openLoop}. */
  @Param("1000")
  public double rate;

  /**
   * Each thread commits again when its last commit has returned. Unlike a JMH iteration, the window
   * is cut from a steady run, so threads that start and stop do not thin the groups in it.
   */
  @Benchmark
  public void closedLoop(Subject subject, RunningLog running) throws Exception {
    LongAdder commits = new LongAdder();
    AtomicBoolean over = new AtomicBoolean();
    Crew crew =
        new Crew(
            committers,
            subject,
            running,
            client -> {
              while (!over.get()) {
                client.commit();
                commits.increment();
                think();
              }
            });
    Thread.sleep(subject.warmUpMillis);
    Counters start = Counters.read(subject.directory());
    long before = commits.sum();
    Thread.sleep(subject.measureMillis);
    double measured = (double) (commits.sum() - before);
    FiguresProfiler.report(Metric.RATE, measured / start.secondsSince());
    start.reportCostSince(measured);
    over.set(true);
    crew.join();
  }

  private void think() {
    if (thinkMicros > 0) {
      double nanos = ThreadLocalRandom.current().nextExponential() * thinkMicros * 1e3;
      OpenLoop.sleepUntil(System.nanoTime() + Math.round(nanos));
    }
  }

  /** Commits fall due on a schedule, and a pool of threads makes them. */
  @Benchmark
  public void openLoop(Subject subject, RunningLog running) throws Exception {
    OpenLoop loop =
        new OpenLoop(
            rate,
            MILLISECONDS.toNanos(subject.warmUpMillis),
            MILLISECONDS.toNanos(subject.measureMillis),
            MILLISECONDS.toNanos(BACKLOG_MILLIS));
    Crew crew = new Crew(committers, subject, running, client -> loop.work(client::commit));
    loop.awaitWarmUp();
    Counters start = Counters.read(subject.directory());
    crew.join();
    FiguresProfiler.report(Metric.OFFERED_RATE, rate);
    FiguresProfiler.report(Metric.RATE, loop.served() / start.secondsSince());
    start.reportCostSince((double) loop.served());
    loop.latencies().report();
  }

  /**
   * Again and again a crowd commits in a loop, and then all but one of it leave. What is timed is
   * the first few commits of the one that stays, which a log may hold back for those that left.
   */
  @Benchmark
  public void drop(Subject subject, RunningLog running) throws Exception {
    Client survivor = Client.of(subject, running);
    repeatDrop(subject, running, survivor, subject.warmUpMillis);
    repeatDrop(subject, running, survivor, subject.measureMillis).report();
  }

  private Latencies repeatDrop(Subject subject, RunningLog running, Client survivor, long millis)
      throws Exception {
    Latencies latencies = new Latencies();
    long end = System.nanoTime() + MILLISECONDS.toNanos(millis);
    while (System.nanoTime() - end < 0) {
      long leaveAt = System.nanoTime() + MILLISECONDS.toNanos(CROWD_MILLIS);
      Crew.Work commitUntilLeaving =
          client -> {
            while (System.nanoTime() - leaveAt < 0) {
              client.commit();
            }
          };
      Crew crowd = new Crew(committers - 1, subject, running, commitUntilLeaving);
      commitUntilLeaving.run(survivor);
      for (int i = 0; i < COMMITS_AFTER_DROP; i++) {
        long start = System.nanoTime();
        survivor.commit();
        latencies.addSince(start);
      }
      crowd.join();
    }
    return latencies;
  }
}
