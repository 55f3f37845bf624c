package io.ferrylog.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Runs random {@linkplain StreamTrial trials} of streams on the test kit's disk. It takes {@code
 * -Dferrylog.crashStates} and {@code -Dferrylog.firstSeed}, as the log's own model does.
 */
class StreamModelTest {
  private static final long DEFAULT_CRASH_STATES = 300;
  private static final long CRASH_STATES =
      Long.getLong("ferrylog.crashStates", DEFAULT_CRASH_STATES);
  private static final int TRIALS_AT_ONCE = 4;

  /** Each injected failure is logged, which is not to be printed. */
  private static final Logger LOG = Logger.getLogger("io.ferrylog");

  private final Queue<String> upkeepBugs = new ConcurrentLinkedQueue<>();
  private final Handler watch =
      new StreamHandler() {
        /** The upkeep may fail for a crash or for a lack of room, and for nothing else. */
        @Override
        public synchronized void publish(LogRecord record) {
          if (record
              .getMessage()
              .matches("(?s)The streams .*(java\\.[lu]|Corrupted|Unavailable).*")) {
            upkeepBugs.add(record.getMessage());
          }
        }
      };
  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AfterEach
  void cleanUp() {
    LOG.removeHandler(watch);
    LOG.setUseParentHandlers(true);
    threads.shutdownNow();
  }

  @Test
  void everyCrashLeavesTheStreamsAsAfterAPrefixOfAllChanges() throws Exception {
    LOG.setUseParentHandlers(false);
    LOG.addHandler(watch);
    Set<String> events = ConcurrentHashMap.newKeySet();
    long firstSeed = Long.getLong("ferrylog.firstSeed", 1);
    Deque<Future<?>> running = new ArrayDeque<>();
    for (long i = 0; i * StreamTrial.ROUNDS < CRASH_STATES; i++) {
      running.add(threads.submit(new StreamTrial(firstSeed + i, threads, events)::run));
      if (running.size() == TRIALS_AT_ONCE) {
        running.remove().get(5, TimeUnit.MINUTES);
      }
    }
    for (Future<?> trial : running) {
      trial.get(5, TimeUnit.MINUTES);
    }

    assertThat(upkeepBugs).isEmpty();
    if (CRASH_STATES >= DEFAULT_CRASH_STATES) {
      assertThat(events)
          .contains("power cut", "kill", "failed force", "full disk", "clean close", "refused")
          .contains("ended while moving", "ended while saving", "opened by the index");
    }
  }
}
