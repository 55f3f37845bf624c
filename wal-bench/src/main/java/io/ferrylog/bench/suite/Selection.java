package io.ferrylog.bench.suite;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Entry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say what runs, and the trials that they come to. */
public final class Selection {
  @Option(names = "--full", description = "Run the full suite, not the quick one.")
  boolean full;

  @Option(
      names = {"-c", "--cases"},
      split = ",",
      paramLabel = "NAME",
      description = "Only these cases or groups, or headline; * matches anything.")
  List<String> casePatterns = new ArrayList<>();

  @Option(
      names = {"-w", "--who"},
      split = ",",
      paramLabel = "CONTENDER",
      description = "Only these contenders.")
  List<String> contenders = new ArrayList<>();

  @Option(
      names = {"-s", "--set"},
      paramLabel = "CONTENDER:SETTINGS",
      description =
          "Override settings, as in ferrylog:directIo=true,bufferBytes=8m. Repeat it to"
              + " compare several; nothing after the colon means no override.")
  List<String> overrides = new ArrayList<>();

  @Option(
      names = {"-p", "--param"},
      paramLabel = "NAME=VALUE",
      description =
          "Override a workload's parameter: recordBytes, syncMicros, committers, thinkMicros, rate,"
              + " inFlight, hogsPerCore or logMebibytes.")
  Map<String, String> params = new LinkedHashMap<>();

  @Option(names = "--rounds", description = "JVMs for each entry of a case.")
  @Nullable Integer rounds;

  @Option(names = "--warm-up", paramLabel = "SECONDS", description = "Warm-up of each trial.")
  @Nullable Double warmUpSeconds;

  @Option(names = "--seconds", description = "Measured time of each trial.")
  @Nullable Double seconds;

  @Option(names = "--search", description = "Try the peers' candidate settings; store the winners.")
  boolean search;

  @Option(
      names = "--peer-settings",
      paramLabel = "FILE",
      description = "Where the winners are kept (${DEFAULT-VALUE}).")
  Path peerSettingsFile = Path.of("wal-bench", "peer-settings.properties");

  public boolean isSearch() {
    return search;
  }

  public PeerSettings peerSettings() throws IOException {
    return new PeerSettings(peerSettingsFile);
  }

  /** Case by case; within a case the entries take turns, and each round reverses their order. */
  public List<Trial> trials() throws IOException {

    List<Trial> trials = new ArrayList<>();
    for (Case each : cases()) {
      List<Entry> entries = entries(each);
      Timing timing = timing(each);
      Workload workload = each.workload();
      for (Map.Entry<String, String> param : params.entrySet()) {
        workload = workload.with(param.getKey(), param.getValue());
      }
      for (int round = 0; round < timing.rounds(); round++) {
        for (int i = 0; i < entries.size(); i++) {
          Entry entry = entries.get(round % 2 == 0 ? i : entries.size() - 1 - i);
          trials.add(Trial.plan(each, workload, entry, round, timing));
        }
      }
    }
    if (trials.isEmpty()) {
      throw new IllegalArgumentException("no chosen case has a chosen contender; see --list");
    }
    return trials;
  }

  private List<Case> cases() {
    if (casePatterns.isEmpty()) {
      return Cases.all().filter(each -> !search || each.model().isEmpty()).toList();
    }
    Set<String> names = new LinkedHashSet<>();
    casePatterns.forEach(pattern -> names.addAll(caseNames(pattern)));
    return Cases.all().filter(each -> names.contains(each.name())).toList();
  }

  private static List<String> caseNames(String pattern) {
    String regex = Pattern.quote(pattern).replace("*", "\\E.*\\Q");
    List<String> names = new ArrayList<>();
    for (Group group : Cases.groups()) {
      boolean headline =
          pattern.equals(Cases.HEADLINE) && Cases.HEADLINE_GROUPS.contains(group.name());
      for (Case each : group.cases()) {
        if (headline || group.name().matches(regex) || each.name().matches(regex)) {
          names.add(each.name());
        }
      }
    }
    if (names.isEmpty()) {
      throw new IllegalArgumentException("no case or group is called " + pattern + "; see --list");
    }
    return names;
  }

  private List<Entry> entries(Case each) throws IOException {
    List<Contender> chosen = contenders.stream().map(Contender::labelled).toList();
    Set<Entry> entries = new LinkedHashSet<>();
    // What is asked for by name runs whole, even in the quick suite.
    for (Entry entry : each.entries(full || search || !casePatterns.isEmpty())) {
      Contender contender = entry.contender();
      if (!chosen.isEmpty() && !chosen.contains(contender)) {
        continue;
      }
      boolean tunable = contender.isPeer() && entry.settings().isEmpty();
      if (!search) {
        entries.addAll(overridden(tunable ? peerSettings().best(each, contender) : entry));
      } else if (tunable) {
        Candidates.of(contender, each.workload()).forEach(c -> entries.add(entry.with(c)));
      }
    }
    return List.copyOf(entries);
  }

  private List<Entry> overridden(Entry entry) {
    List<Entry> variants = new ArrayList<>();
    for (String override : overrides) {
      String[] parts = override.split(":", 2);
      if (parts.length != 2) {
        throw new IllegalArgumentException("--set takes CONTENDER:SETTINGS, not " + override);
      }
      if (Contender.labelled(parts[0]) == entry.contender()) {
        variants.add(entry.with(parts[1]));
      }
    }
    return variants.isEmpty() ? List.of(entry) : variants;
  }

  private Timing timing(Case each) {
    Timing usual = each.pace().timing(full);
    Timing timing =
        new Timing(
            rounds == null ? usual.rounds() : rounds,
            warmUpSeconds == null ? usual.warmUpMillis() : Math.round(warmUpSeconds * 1e3),
            seconds == null ? usual.measureMillis() : Math.round(seconds * 1e3));
    if (timing.rounds() < 1 || timing.warmUpMillis() < 1 || timing.measureMillis() < 1) {
      throw new IllegalArgumentException("--rounds, --warm-up and --seconds must be positive");
    }
    return timing;
  }
}
