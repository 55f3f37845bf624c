package io.ferrylog.internal.recovery;

import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.space.RingFile;
import io.ferrylog.internal.space.Zeros;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Deletes the files that may hold old records unseen, before a log's first encrypted epoch: the
 * ring, and all that can be made from a freed segment. From then on, a file with plaintext has a
 * header that says so, and is never reused.
 */
final class Scrub {
  private Scrub() {}

  /** Takes a log that has just been recovered, and has no file open. */
  static void run(LogDirectory directory, Chain chain, Zeros zeros) throws IOException {
    List<Path> files = new ArrayList<>(directory.listReserves());
    RingFile.erase(directory, zeros);
    Set<Long> spares = new HashSet<>(directory.listSegments());
    chain.segments().forEach(segment -> spares.remove(segment.sequence()));
    spares.forEach(sequence -> files.add(directory.segment(sequence)));
    for (Path file : files) {
      directory.disk().delete(file);
    }
    directory.sync();
  }
}
