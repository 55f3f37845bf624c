package io.ferrylog.jraft;

import io.ferrylog.WalOptions;
import io.ferrylog.stream.WalStream;
import io.ferrylog.stream.WalStreams;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The directory of a log that groups share. The log is open while any of its streams is claimed.
 *
 * <p>JRaft never closes a service factory, and makes one for each kind of options. So the open logs
 * belong to the JVM, and factories that name the same directory use the same log.
 */
record SharedLog(Path directory, WalOptions options) {
  /** By real path. Its lock guards the claims too. */
  private static final Map<Path, Open> OPEN = new HashMap<>();

  private record Open(Path realPath, WalStreams streams, Set<String> claimed) {}

  /** Claims a stream of the log, which is created if there is none. */
  Claim claimNew(String name) throws IOException {
    Directories.create(directory);
    return claim(name, /* mayCreate= */ true);
  }

  /** Claims the stream of a link, provided that this is the log that the link was made for. */
  Claim claim(StreamLink link) throws IOException {
    Claim claim;
    try {
      claim = claim(link.stream(), /* mayCreate= */ false);
    } catch (NoSuchFileException e) {
      throw new IOException(
          "There is no log in %s, but the node's data is in log %s"
              .formatted(directory, link.log()),
          e);
    }
    if (!claim.streams().id().equals(link.log())) {
      try (claim) {
        throw new IOException(
            "%s holds log %s, but the node's data is in log %s"
                .formatted(directory, claim.streams().id(), link.log()));
      }
    }
    return claim;
  }

  private Claim claim(String name, boolean mayCreate) throws IOException {
    Path realPath = directory.toRealPath();
    synchronized (OPEN) {
      Open log = OPEN.get(realPath);
      if (log == null) {
        Trace.refuse(realPath, Trace.SHARED_ENTRIES, Trace.SHARED_VOTE);
        WalStreams streams =
            mayCreate
                ? WalStreams.open(realPath, options)
                : WalStreams.openExisting(realPath, options);
        log = new Open(realPath, streams, new HashSet<>());
        OPEN.put(realPath, log);
      }
      if (!log.claimed.add(name)) {
        throw new IOException(
            "Stream %s of %s is in use: another node has this directory, or a copy of it"
                .formatted(name, directory));
      }
      return new Claim(log, name);
    }
  }

  /** The sole right to change a stream. Close it once. */
  static final class Claim implements Closeable {
    private final Open log;
    private final String name;

    private Claim(Open log, String name) {
      this.log = log;
      this.name = name;
    }

    String name() {
      return name;
    }

    WalStreams streams() {
      return log.streams;
    }

    WalStream stream() {
      return log.streams.stream(name);
    }

    @Override
    public void close() throws IOException {
      synchronized (OPEN) {
        if (log.claimed.remove(name) && log.claimed.isEmpty()) {
          OPEN.remove(log.realPath);
          log.streams.close();
        }
      }
    }
  }
}
