package io.ferrylog.bench.packing;

import io.ferrylog.Compression;
import io.ferrylog.bench.rounds.RoundsCommand;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;

/** The {@code packing} command. */
@Command(
    name = "packing",
    description =
        "Measures encryption (commit-1, commit-64, append, replay) and compression (deflate, lz4, zstd).",
    sortOptions = false,
    usageHelpWidth = 100)
public final class PackingCommand extends RoundsCommand {
  @Override
  protected Map<String, Measurement> measurements() {
    Map<String, Measurement> cases = new LinkedHashMap<>();
    cases.put("commit-1", setting -> new Encrypting(setting).commits(1));
    cases.put("commit-64", setting -> new Encrypting(setting).commits(64));
    cases.put("append", setting -> new Encrypting(setting).appends());
    cases.put("replay", setting -> new Encrypting(setting).replay());
    cases.put("deflate", setting -> new Compressing(setting, Compression.DEFLATE).appends());
    cases.put("lz4", setting -> new Compressing(setting, Compression.LZ4).appends());
    cases.put("zstd", setting -> new Compressing(setting, Compression.ZSTD).appends());
    return cases;
  }
}
