package io.ferrylog.bench.packing;

import io.ferrylog.Keyring;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.WalReader;
import io.ferrylog.bench.rounds.Figures;
import io.ferrylog.bench.rounds.Setting;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Consumer;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;

/** An encrypted log beside a plain one, and for 4 KiB records beside the cipher alone. */
final class Encrypting {
  private static final String ENCRYPTED = "encrypted log";
  private static final String PLAIN = "plain log";
  private static final String BARE = "bare cipher";
  private static final int REPLAYED_RECORDS = 50_000;

  private final Setting setting;
  private final byte[] record = new byte[4096];
  private final SecretKey key = new SecretKeySpec(new byte[32], "AES");
  private final WalOptions plain = WalOptions.defaults();
  private final WalOptions encrypted = WalOptions.builder().encryption(Keyring.of(key)).build();

  Encrypting(Setting setting) {
    this.setting = setting;
    new Random(1).nextBytes(record);
  }

  Figures commits(int threads) throws IOException, InterruptedException {
    Rates rates = new Rates(setting, threads);
    return compare(
        Map.of(
            PLAIN, () -> rates.onLog(plain, wal -> wal::commit),
            ENCRYPTED, () -> rates.onLog(encrypted, wal -> wal::commit)));
  }

  Figures appends() throws IOException, InterruptedException {
    Rates rates = Rates.onAllCores(setting);
    return compare(
        Map.of(
            PLAIN, () -> rates.onLog(plain, wal -> unused -> wal.append(record)),
            ENCRYPTED, () -> rates.onLog(encrypted, wal -> unused -> wal.append(record)),
            BARE, () -> bare(rates, BareCipher::encrypt)));
  }

  /** One thread reads each log over and over, from the page cache. */
  Figures replay() throws IOException, InterruptedException {
    Rates rates = new Rates(setting, 1);
    try (Wal plainLog = Wal.open(setting.folder().resolve("plain"), plain);
        Wal encryptedLog = Wal.open(setting.folder().resolve("encrypted"), encrypted)) {
      long records = setting.scaled(REPLAYED_RECORDS);
      for (long i = 0; i < records; i++) {
        plainLog.append(record);
        encryptedLog.append(record);
      }
      plainLog.sync();
      encryptedLog.sync();
      return compare(
          Map.of(
              PLAIN, () -> (double) records * rates.of(() -> unused -> readAll(plainLog), () -> {}),
              ENCRYPTED,
                  () ->
                      (double) records * rates.of(() -> unused -> readAll(encryptedLog), () -> {}),
              BARE, () -> bare(rates, BareCipher::decrypt)));
    }
  }

  private static void readAll(Wal wal) throws IOException {
    try (WalReader reader = wal.reader()) {
      while (reader.next()) {}
    }
  }

  private double bare(Rates rates, Consumer<BareCipher> step)
      throws IOException, InterruptedException {
    return rates.of(
        () -> {
          BareCipher cipher = new BareCipher(key, record);
          cipher.encrypt();
          return unused -> step.accept(cipher);
        },
        () -> {});
  }

  private Figures compare(Map<String, Setting.Turn> turns)
      throws IOException, InterruptedException {
    return setting.play(
        (round, figures) -> {
          Map<String, Double> rates = Setting.inTurns(round, turns, figures);
          double own = Objects.requireNonNull(rates.remove(ENCRYPTED));
          figures.add("encrypted / the slowest other", own / Collections.min(rates.values()));
        });
  }
}
