package io.ferrylog.bench.jmh;

import io.ferrylog.WalOptions;
import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.contender.FerrylogLog;
import io.ferrylog.bench.log.Settings;
import io.ferrylog.bench.os.CompilerThreads;
import io.ferrylog.bench.os.SyncHook;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The parameters that every benchmark has: what it measures, where, and for how long. */
@State(Scope.Benchmark)
public class Subject {
  @Param("ferrylog")
  public String contender = "";

  @Param("")
  public String settings = "";

  /** An empty directory. */
  @Param("")
  public String directory = "";

  @Param("128")
  public int recordBytes;

  /** What {@link #slowDownDisk} adds to each sync. */
  @Param("0")
  public long syncMicros;

  /** For scenarios, which keep their own time. */
  @Param("1000")
  public long warmUpMillis;

  @Param("2000")
  public long measureMillis;

  @Setup
  public void favourCompilers() throws IOException, InterruptedException {
    CompilerThreads.favour();
  }

  Contender contender() {
    return Contender.labelled(contender);
  }

  Settings settings() {
    return new Settings(settings);
  }

  WalOptions ferrylogOptions() {
    return FerrylogLog.options(settings());
  }

  Path directory() {
    return Path.of(directory);
  }

  byte[] newRecord() {
    return noise(recordBytes);
  }

  void slowDownDisk() {
    SyncHook.delayMicros(syncMicros);
  }

  /** Bytes that no layer below can compress or skip. */
  static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }
}
