import io.ferrylog.Wal;
import java.nio.file.Path;

/** Writes a log with records at the LSNs that the examples in docs/cli.md name. */
class SampleLog {
  public static void main(String[] args) throws Exception {
    try (Wal wal = Wal.open(Path.of(args[0]))) {
      wal.append(new byte[16]);
      wal.append(new byte[8]);
      wal.append(new byte[3]);
    }
  }
}
