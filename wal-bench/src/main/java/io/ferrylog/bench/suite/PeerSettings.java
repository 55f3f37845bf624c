package io.ferrylog.bench.suite;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Entry;
import io.ferrylog.bench.result.Results;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;

/**
 * The best known settings of each peer, as lines of {@code case.peer=settings}. A case without a
 * line takes that of its name cut at the last hyphen, so {@code slow} can stand for many.
 */
public final class PeerSettings {
  private final Properties lines = new Properties();

  /** The settings that ship with the suite, overlaid with those of {@code files}. */
  public PeerSettings(List<Path> files) throws IOException {
    try (InputStream shipped = PeerSettings.class.getResourceAsStream("peer-settings.properties")) {
      lines.load(Objects.requireNonNull(shipped));
    }
    for (Path file : files) {
      try (InputStream overlay = Files.newInputStream(file)) {
        lines.load(overlay);
      }
    }
  }

  Entry best(String caseName, Contender peer) {
    String settings = lines.getProperty(caseName + "." + peer.label());
    if (settings != null) {
      return new Entry(peer, settings);
    }
    int hyphen = caseName.lastIndexOf('-');
    return hyphen < 0 ? Entry.of(peer) : best(caseName.substring(0, hyphen), peer);
  }

  /** Writes the winner among each peer's entries in each case, in the form that is read above. */
  public static void writeWinners(Results results, Path file) throws IOException {
    List<String> winners = new ArrayList<>();
    for (Group group : Cases.groups()) {
      for (Case each : group.cases()) {
        for (Contender peer : Contender.values()) {
          String key = each.name() + "." + peer.label();
          results
              .best(each.name(), group.ranking(), e -> peer.isPeer() && e.contender() == peer)
              .ifPresent(score -> winners.add(key + "=" + score.entry().settings()));
        }
      }
    }
    Files.write(file, winners);
  }
}
