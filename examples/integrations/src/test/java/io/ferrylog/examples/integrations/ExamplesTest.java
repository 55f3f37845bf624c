package io.ferrylog.examples.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.ferrylog.Wal;
import io.ferrylog.examples.integrations.TradeJournal.Trade;
import io.ferrylog.examples.integrations.TransferJournal.Transfer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExamplesTest {
  @TempDir Path directory;

  @Test
  void sbeMessagesReplayAfterReopening() throws IOException {
    List<Trade> trades = List.of(new Trade("FERRY", 12_50, 100), new Trade("", -1, 7));
    try (Wal wal = Wal.open(directory)) {
      TradeJournal journal = new TradeJournal(wal);
      for (Trade trade : trades) {
        journal.append(trade);
      }
    }
    List<Trade> replayed = new ArrayList<>();
    try (Wal wal = Wal.open(directory)) {
      new TradeJournal(wal)
          .replay(
              read -> replayed.add(new Trade(read.symbol(), read.priceCents(), read.quantity())));
    }
    assertThat(replayed).isEqualTo(trades);
  }

  @Test
  void marshallablesReplayAfterReopening() throws IOException {
    try (Wal wal = Wal.open(directory)) {
      TransferJournal journal = new TransferJournal(wal);
      Transfer transfer = new Transfer();
      for (String reference : List.of("färja ⛴", "rent")) {
        transfer.fromAccount += 1;
        transfer.toAccount += 10;
        transfer.cents += 100;
        transfer.reference = reference;
        journal.commit(transfer);
      }
    }
    List<List<Object>> replayed = new ArrayList<>();
    try (Wal wal = Wal.open(directory)) {
      new TransferJournal(wal)
          .replay(t -> replayed.add(List.of(t.fromAccount, t.toAccount, t.cents, t.reference)));
    }
    assertThat(replayed)
        .containsExactly(List.of(1L, 10L, 100L, "färja ⛴"), List.of(2L, 20L, 200L, "rent"));
  }

  @Test
  void aGaugeCountsPendingFutures() throws Exception {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (Wal wal = Wal.open(directory)) {
      new WalMetrics(wal, "orders").bindTo(registry);
      Gauge pending = registry.get("ferrylog.pending.futures").gauge();
      assertThat(pending.value()).isZero();

      CompletableFuture<Long> encoding = new CompletableFuture<>();
      CompletableFuture<Byte> content = new CompletableFuture<>();
      FutureTask<Long> slowAppend =
          new FutureTask<>(
              () ->
                  wal.append(
                      content,
                      1,
                      (value, target, lsn) -> {
                        encoding.complete(lsn);
                        target.put(value.join());
                      }));
      new Thread(slowAppend).start();
      try {
        encoding.get();
        CompletableFuture<?> durable = wal.syncAsync(wal.append(new byte[1]));
        assertThat(pending.value()).isOne();
        assertThat(durable).isNotDone();
      } finally {
        content.complete((byte) 1);
      }
      slowAppend.get();
    }
  }

  @Test
  void metersFollowTheLog() throws IOException {
    MeterRegistry registry = new SimpleMeterRegistry();
    Wal wal = Wal.open(directory);
    try (wal) {
      new WalMetrics(wal, "orders").bindTo(registry);
      for (int i = 0; i < 3; i++) {
        wal.commit(new byte[92]);
      }
    }
    assertThat(registry.get("ferrylog.retained.bytes").tag("log", "orders").gauge().value())
        .isEqualTo(300);
    assertThat(registry.get("ferrylog.unforced.bytes").gauge().value()).isZero();
    assertThat(registry.get("ferrylog.commits").functionCounter().count())
        .isPositive()
        .isEqualTo((double) wal.stats().commits());
    assertThat(registry.get("ferrylog.forces").functionTimer().totalTime(TimeUnit.NANOSECONDS))
        .isPositive();
  }
}
