package io.ferrylog.format;

import io.ferrylog.Logs;
import io.ferrylog.internal.simulation.MemoryDisk;
import io.ferrylog.internal.simulation.StoredFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** Moves the files of a log between a simulated disk and a map from name to bytes. */
public final class LogFiles {
  public static final String CONTROL = "ferrylog.control";
  public static final String RING = "ferrylog.ring";

  private LogFiles() {}

  public static Map<String, byte[]> of(MemoryDisk disk) throws IOException {
    Map<String, byte[]> files = new TreeMap<>();
    for (Path file : StoredFiles.of(disk).list(Logs.DIRECTORY, "")) {
      files.put(file.getFileName().toString(), StoredFiles.of(disk).read(file));
    }
    return files;
  }

  public static MemoryDisk onDisk(Map<String, byte[]> files) throws IOException {
    MemoryDisk disk = new MemoryDisk();
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      StoredFiles.of(disk).write(Logs.DIRECTORY.resolve(file.getKey()), file.getValue());
    }
    return disk;
  }
}
