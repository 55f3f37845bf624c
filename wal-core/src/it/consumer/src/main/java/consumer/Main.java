package consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import io.ferrylog.WalReader;
import java.nio.file.Path;
import java.util.Properties;

/** Commits in each way, reopens the log, and prints the library's module and what it replays. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    Path directory = Path.of(args[0]);
    Properties properties = new Properties();
    properties.setProperty("wal.segmentBytes", "1 MiB");
    WalOptions options = WalOptions.builder().properties(properties, "wal.").build();

    try (Wal wal = Wal.open(directory, options)) {
      wal.commit(UTF_8.encode("committed"));
      wal.syncAsync(wal.append(UTF_8.encode("synced later"))).get();
      wal.append(UTF_8.encode("left to close"));
    }

    System.out.println("module " + Wal.class.getModule().getName());
    try (Wal wal = Wal.open(directory, options);
        WalReader reader = wal.reader()) {
      while (reader.next()) {
        System.out.println(UTF_8.decode(reader.payload()));
      }
    }
  }
}
