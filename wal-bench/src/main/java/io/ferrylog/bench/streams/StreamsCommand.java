package io.ferrylog.bench.streams;

import io.ferrylog.bench.rounds.RoundsCommand;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;

/** The {@code streams} command. */
@Command(
    name = "streams",
    description =
        "Measures streams beside one plain log: commit, append-1, append-16, open, space, reclaim.",
    sortOptions = false,
    usageHelpWidth = 100)
public final class StreamsCommand extends RoundsCommand {
  @Override
  protected Map<String, Measurement> measurements() {
    Map<String, Measurement> cases = new LinkedHashMap<>();
    cases.put("commit", setting -> Throughput.commits(setting, 64));
    cases.put("append-1", setting -> Throughput.appends(setting, 1));
    cases.put("append-16", setting -> Throughput.appends(setting, 16));
    cases.put("open", Opening::measure);
    cases.put("space", SpaceUse::measure);
    cases.put("reclaim", ReclaimLatency::measure);
    return cases;
  }
}
