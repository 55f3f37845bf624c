package io.ferrylog.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Wal;
import io.ferrylog.error.LsnUnavailableException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.random.RandomGenerator;

/** One thread's ways to get a promise for a record, which may be another thread's. */
record Waits(Run run, RandomGenerator random) {
  void sync() throws IOException, InterruptedException {
    Optional<Entry> entry = run.ledger().pick(random, lsn -> true);
    if (entry.isPresent()) {
      long lsn = entry.get().lsn();
      try {
        sync(lsn);
      } catch (LsnUnavailableException e) {
        run.requireExcuse(e, lsn);
      }
    }
  }

  private void sync(long lsn) throws IOException, InterruptedException {
    Wal wal = run.wal();
    switch (run.mischief().playsPranks() && random.nextBoolean() ? 3 : random.nextInt(6)) {
      case 0 -> {
        wal.sync(lsn);
        durable("sync", lsn);
      }
      case 1 -> syncAll();
      case 2 -> {
        if (wal.sync(lsn, Duration.ofNanos(random.nextInt(3) * 200_000L))) {
          durable("timed sync", lsn);
        }
      }
      case 3 -> syncAsync(lsn);
      case 4 -> {
        if (wal.isDurable(lsn)) {
          durable("isDurable", lsn);
        }
      }
      default -> durable("durableLsn", wal.durableLsn() - 1);
    }
  }

  void syncAll() throws IOException {
    long lsn = run.ledger().highestLsn();
    run.wal().sync();
    durable("sync all", lsn);
  }

  private void syncAsync(long lsn) {
    CompletableFuture<Void> future =
        run.wal().syncAsync(lsn).thenRun(() -> durable("syncAsync", lsn));
    Thread caller = Thread.currentThread();
    var unused =
        future.whenComplete(
            (nothing, failure) -> {
              if (Thread.currentThread() != caller) {
                run.mischief().play("callback");
              }
            });
    run.laterChecks()
        .add(
            atEnd -> {
              try {
                future.get(Trial.HANG_GUARD.toSeconds(), TimeUnit.SECONDS);
              } catch (ExecutionException e) {
                run.requireExcuse(e.getCause(), lsn);
              } catch (TimeoutException e) {
                throw Trial.hang("A future never completes", run.journal());
              }
            });
  }

  void awaitPublished() throws IOException {
    long lsn = run.ledger().pick(random, any -> true).map(Entry::lsn).orElse(Wal.NO_LSN);
    if (lsn == Wal.NO_LSN) {
      return;
    }
    try {
      run.wal().awaitPublished(lsn);
    } catch (LsnUnavailableException e) {
      run.requireExcuse(e, lsn);
      return;
    }
    // A process that is dead by now would never have seen the call return.
    if (!run.disk().isHalted()) {
      run.journal().count("awaitPublished", lsn);
      run.ledger().publishedBelow(lsn + 1);
    }
  }

  private void durable(String how, long lsn) {
    run.journal().count(how, lsn);
    assertThat(run.wal().durableLsn()).as("durableLsn after %s", how).isGreaterThan(lsn);
    run.ledger().durableBelow(lsn + 1);
  }
}
