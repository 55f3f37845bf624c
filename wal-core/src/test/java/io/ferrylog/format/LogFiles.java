package io.ferrylog.format;

import io.ferrylog.Logs;
import io.ferrylog.sim.SimulatedDisk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** Moves the files of a log between a simulated disk and a map from name to bytes. */
public final class LogFiles {
  public static final String CONTROL = "ferrylog.control";
  public static final String RING = "ferrylog.ring";

  private LogFiles() {}

  public static Map<String, byte[]> of(SimulatedDisk disk) throws IOException {
    Map<String, byte[]> files = new TreeMap<>();
    for (Path file : disk.files().list(Logs.DIRECTORY, "")) {
      files.put(file.getFileName().toString(), disk.files().read(file));
    }
    return files;
  }

  public static SimulatedDisk onDisk(Map<String, byte[]> files) throws IOException {
    SimulatedDisk disk = new SimulatedDisk();
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      disk.files().write(Logs.DIRECTORY.resolve(file.getKey()), file.getValue());
    }
    return disk;
  }
}
