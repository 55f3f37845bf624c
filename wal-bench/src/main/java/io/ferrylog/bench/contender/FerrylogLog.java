package io.ferrylog.bench.contender;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.bench.log.Log;
import io.ferrylog.bench.log.Settings;
import io.ferrylog.bench.log.Usage;
import java.io.IOException;

/** Ferrylog, through its public API. */
public final class FerrylogLog implements Log {
  private final Wal wal;

  FerrylogLog(Usage usage, Settings settings) throws IOException {
    wal = Wal.open(usage.directory(), options(settings));
  }

  /** Reads settings as Ferrylog's options. Those left out keep their defaults. */
  public static WalOptions options(Settings settings) {
    return WalOptions.builder().properties(settings.asProperties()).build();
  }

  @Override
  public void append(byte[] record) throws IOException {
    wal.append(record);
  }

  @Override
  public void commit(byte[] record) throws IOException {
    wal.commit(record);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The listener hears of both outcomes.
  public void commitAsync(byte[] record, Listener listener) throws IOException {
    wal.syncAsync(wal.append(record))
        .whenComplete(
            (nothing, failure) -> {
              if (failure == null) {
                listener.durable();
              } else {
                listener.failed(new IOException(failure));
              }
            });
  }

  @Override
  public void drain() throws IOException {
    wal.sync();
  }

  @Override
  public void discardOld() throws IOException {
    wal.truncateBefore(wal.durableLsn());
  }

  @Override
  public void close() throws IOException {
    wal.close();
  }
}
