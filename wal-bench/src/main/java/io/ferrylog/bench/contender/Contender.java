package io.ferrylog.bench.contender;

import io.ferrylog.bench.baseline.LockedLog;
import io.ferrylog.bench.log.Log;
import io.ferrylog.bench.log.Settings;
import io.ferrylog.bench.log.Usage;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Everything that a case can measure. */
public enum Contender {
  FERRYLOG,
  ROCKSDB,
  BOOKKEEPER,
  ARTEMIS,
  CHRONICLE,
  AERON,
  /** The baseline: one lock around a buffer, and a group commit. */
  LOCKED,
  /** The limit: the same I/O with no log. */
  BARE,
  /** Reservation alone, by one atomic add. */
  ATOMIC_ADD,
  /** Reservation alone, under a spinlock that also guards a pointer to the previous record. */
  SPINLOCK;

  /** The contender with this {@link #label}. */
  public static Contender labelled(String label) {
    List<String> labels = Stream.of(values()).map(Contender::label).toList();
    if (!labels.contains(label)) {
      throw new IllegalArgumentException("no contender is called " + label + "; try " + labels);
    }
    return values()[labels.indexOf(label)];
  }

  /** Its name on the command line and in results. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Whether it is a log that Ferrylog is compared with. */
  public boolean isPeer() {
    return List.of(ROCKSDB, BOOKKEEPER, ARTEMIS, CHRONICLE, AERON, LOCKED).contains(this);
  }

  /** How many segments it must fill and discard until it writes into a file that it has used. */
  public int segmentsUntilReuse() {
    return switch (this) {
      // Its first segments are small, and it makes spares ahead.
      case FERRYLOG -> 6;
      case ROCKSDB, ARTEMIS, LOCKED -> 3;
      default -> 0;
    };
  }

  /** Opens this contender's log. */
  public Log open(Usage usage, Settings settings) throws Exception {
    Log log =
        switch (this) {
          case FERRYLOG -> new FerrylogLog(usage, settings);
          case ROCKSDB -> new RocksDbLog(usage, settings);
          case BOOKKEEPER -> new BookKeeperLog(usage, settings);
          case ARTEMIS -> new ArtemisLog(usage, settings);
          case CHRONICLE -> new ChronicleLog(usage, settings);
          case AERON -> new AeronLog(usage, settings);
          case LOCKED -> LockedLog.open(usage, settings);
          case BARE -> openBare(usage, settings);
          case ATOMIC_ADD, SPINLOCK -> throw new IllegalArgumentException(label() + " is no log");
        };
    try {
      settings.requireAllRead();
    } catch (IllegalArgumentException e) {
      log.close();
      throw e;
    }
    return log;
  }

  private static Log openBare(Usage usage, Settings settings) throws IOException {
    if (usage.syncInBackground() && !usage.recycling()) {
      return new GrowingBareFile(usage, settings);
    }
    Log file = new BareFile(usage, settings);
    return settings.flag("handOff", false) ? new HandOff(file) : file;
  }
}
