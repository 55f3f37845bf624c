import io.ferrylog.SegmentArchiver;
import io.ferrylog.Wal;
import io.ferrylog.WalOptions;
import java.nio.file.Path;
import java.time.Duration;

/** Writes a log and its archive, for the commands in docs/cli.md. */
class SampleLog {
  public static void main(String[] args) throws Exception {
    WalOptions options =
        WalOptions.builder()
            .archiver(SegmentArchiver.toDirectory(Path.of("archive")))
            .archiveTimeout(Duration.ofDays(1))
            .build();
    try (Wal wal = Wal.open(Path.of(args[0]), options)) {
      wal.append(new byte[16]);
      wal.append(new byte[8]);
      wal.append(new byte[3]);
    }
  }
}
