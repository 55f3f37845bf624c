package io.ferrylog.cli;

import io.ferrylog.Wal;
import io.ferrylog.WalReader;
import io.ferrylog.WalView;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Prints a range of records, through the public API. */
@Command(name = "dump", description = "Prints durable records, oldest first.")
final class Dump extends LogCommand {
  @Option(
      names = "--from",
      paramLabel = "LSN",
      converter = Converters.Lsn.class,
      description = "The first record. Default: the oldest.")
  private @Nullable Long fromLsn;

  @Option(
      names = "--to",
      paramLabel = "LSN",
      converter = Converters.Lsn.class,
      description = "The last record, inclusive. Default: the newest.")
  private long toLsn = Long.MAX_VALUE;

  @Option(names = "--limit", paramLabel = "COUNT", description = "The most records to print.")
  private long limit = Long.MAX_VALUE;

  @Option(names = "--hex", description = "Rows of hex and ASCII. This is the default.")
  private boolean hex;

  @Option(names = "--text", description = "One line of escaped UTF-8 for each record.")
  private boolean text;

  @Option(names = "--json", description = "One line of JSON for each record.")
  private boolean json;

  @Option(
      names = {"-f", "--follow"},
      description = "Go on printing records as they become durable.")
  private boolean follow;

  @Override
  public int run(Terminal terminal) throws IOException, InterruptedException {
    checkFlags();
    RecordFormat format = json ? RecordFormat.JSON : text ? RecordFormat.TEXT : RecordFormat.HEX;
    try (WalView log = Wal.openReadOnly(logDirectory().path());
        WalReader reader = fromLsn == null ? log.reader() : log.reader(fromLsn)) {
      // The end is fixed now, or a busy writer could keep the command from ever finishing.
      long lastLsn = follow ? toLsn : Math.min(toLsn, log.durableLsn() - 1);
      for (long count = 0; count < limit && advance(reader, lastLsn, terminal); count++) {
        format.print(reader, terminal);
      }
    }
    return Main.OK;
  }

  private void checkFlags() {
    if ((hex && text) || (json && (hex || text))) {
      throw new IllegalArgumentException("Choose one of --hex, --text and --json");
    }
    if (limit < 0) {
      throw new IllegalArgumentException("--limit must be 0 or more, not " + limit);
    }
    if (fromLsn != null && fromLsn > toLsn) {
      throw new IllegalArgumentException("--from " + fromLsn + " is after --to " + toLsn);
    }
  }

  /** Moves to the next record, and returns false if the range has no more. */
  private boolean advance(WalReader reader, long lastLsn, Terminal terminal)
      throws IOException, InterruptedException {
    if (reader.nextLsn() > lastLsn) {
      return false;
    }
    boolean found = reader.next();
    while (!found && follow) {
      terminal.flush();
      found = reader.next(Duration.ofDays(1));
    }
    return found && reader.lsn() <= lastLsn;
  }
}
