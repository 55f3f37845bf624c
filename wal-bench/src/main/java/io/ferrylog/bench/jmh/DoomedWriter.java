package io.ferrylog.bench.jmh;

import io.ferrylog.Wal;
import io.ferrylog.bench.contender.FerrylogLog;
import io.ferrylog.bench.log.Settings;
import io.ferrylog.bench.os.Commands;
import java.io.IOException;
import java.nio.file.Path;

/** A process that adds to a log and is killed with its last records not yet synced. */
public final class DoomedWriter {
  private static final int BULK_RECORD_BYTES = 16 << 10;
  private static final int TAIL_BYTES = 1 << 20;
  private static final int READY = '!';

  private DoomedWriter() {}

  /** Runs one that appends and syncs {@code bulkBytes} before its unsynced tail, and kills it. */
  static void runAndKill(Subject subject, long bulkBytes) throws IOException, InterruptedException {
    Process writer =
        new ProcessBuilder(
                Commands.java().toString(),
                "-Xlog:disable",
                "-cp",
                System.getProperty("java.class.path"),
                DoomedWriter.class.getName(),
                subject.directory,
                subject.settings,
                Long.toString(bulkBytes),
                Integer.toString(subject.recordBytes))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try {
      if (writer.getInputStream().read() != READY) {
        throw new IOException("the writer ended before it could be killed");
      }
    } finally {
      writer.destroyForcibly().waitFor();
    }
  }

  public static void main(String[] args) throws IOException {
    Wal wal = Wal.open(Path.of(args[0]), FerrylogLog.options(new Settings(args[1])));
    append(wal, BULK_RECORD_BYTES, Long.parseLong(args[2]));
    wal.sync();
    append(wal, Integer.parseInt(args[3]), TAIL_BYTES);
    System.out.write(READY);
    System.out.flush();
    // Should the parent die first, this returns and no process is left behind.
    System.in.readAllBytes();
    Runtime.getRuntime().halt(1);
  }

  private static void append(Wal wal, int recordBytes, long totalBytes) throws IOException {
    byte[] record = Subject.noise(recordBytes);
    for (long bytes = 0; bytes < totalBytes; bytes += recordBytes) {
      wal.append(record);
    }
  }
}
