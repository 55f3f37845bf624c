package io.ferrylog.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Runs random {@linkplain Trial trials} of the real log on the simulated disk.
 *
 * <pre>
 * -Dferrylog.crashStates=500000   how many crash states to check
 * -Dferrylog.firstSeed=1          where the seeds of the trials start
 * -Dferrylog.seed=123             repeats one trial, whose threads interleave anew each time
 * </pre>
 */
class CrashModelTest {
  private static final long DEFAULT_CRASH_STATES = 5_000;
  private static final long CRASH_STATES =
      Long.getLong("ferrylog.crashStates", DEFAULT_CRASH_STATES);
  private static final Long ONLY_SEED = Long.getLong("ferrylog.seed");
  private static final long STATES_PER_PROGRESS_LINE = 25_000;
  private static final int TRIALS_AT_ONCE = 2 + 2 * Runtime.getRuntime().availableProcessors();

  /** Each injected failure would be logged, with its stack. */
  private static final Logger LOG = Logger.getLogger("io.ferrylog");

  private final Level usualLevel = LOG.getLevel();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Tally tally = new Tally();

  @BeforeEach
  void silenceTheLog() {
    LOG.setLevel(Level.OFF);
  }

  @AfterEach
  void cleanUp() {
    LOG.setLevel(usualLevel);
    threads.shutdownNow();
  }

  @Test
  void everyCrashLeavesAPrefixWithAllThatWasPromised() throws InterruptedException {
    long seed = Long.getLong("ferrylog.firstSeed", 1);
    long reportAt = STATES_PER_PROGRESS_LINE;
    Deque<Running> running = new ArrayDeque<>();
    while (tally.count(Tally.CRASH_STATE) < CRASH_STATES) {
      running.add(start(ONLY_SEED != null ? ONLY_SEED : seed++));
      if (running.size() == TRIALS_AT_ONCE) {
        await(running.remove());
      }
      if (tally.count(Tally.CRASH_STATE) >= reportAt) {
        System.out.println(reportAt + " crash states checked; the next seed is " + seed);
        reportAt += STATES_PER_PROGRESS_LINE;
      }
    }
    for (Running trial : running) {
      await(trial);
    }
    System.out.println("The crash model counted " + tally);
    if (ONLY_SEED == null && CRASH_STATES >= DEFAULT_CRASH_STATES) {
      assertThat(tally.events())
          .contains("crash in use", "crash in recovery", "error in use", "error in recovery")
          .contains("refused by the cap", "refused by a full disk", "encoder threw", "clean close")
          .contains("truncateBefore", "truncateFrom", "checkpoint", "hold", "backup", "restore")
          .contains("awaitPublished", "recovery from the ring", "unfinished batch dropped");
    }
  }

  private Running start(long seed) {
    Journal journal = new Journal(tally);
    return new Running(seed, journal, threads.submit(new Trial(seed, journal, threads)));
  }

  private void await(Running trial) throws InterruptedException {
    try {
      trial.result.get(2 * Trial.HANG_GUARD.toSeconds(), TimeUnit.SECONDS);
      tally.add("trial");
    } catch (ExecutionException e) {
      throw trial.failure(e.getCause());
    } catch (TimeoutException e) {
      Thread.getAllStackTraces()
          .forEach(
              (thread, stack) -> trial.journal.note(thread + " is at " + Arrays.toString(stack)));
      throw trial.failure(new AssertionError("The trial hangs"));
    }
  }

  private record Running(long seed, Journal journal, Future<Void> result) {
    AssertionError failure(Throwable cause) {
      System.out.println("The history of the trial with seed " + seed + ":\n" + journal);
      return new AssertionError(
          "Repeat with -Dferrylog.seed=" + seed + ". " + cause.getMessage(), cause);
    }
  }
}
