package io.ferrylog.bench.turns;

import io.ferrylog.bench.os.Commands;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options that say who takes turns, and the variants that they come to. */
final class Lineup {
  private static final int MAX_VARIANTS = 16;
  private static final String EVERY_BUILD = "*";

  @Option(
      names = {"-b", "--build"},
      paramLabel = "NAME=PATH",
      description =
          "A jar or class folder of wal-core. Repeat it; the first is the reference. By default"
              + " there is the bundled build, named ferrylog.")
  List<String> builds = new ArrayList<>();

  @Option(
      names = {"-s", "--set"},
      paramLabel = "BUILD:SETTINGS",
      description =
          "A variant of a build, or with * of each, as in ferrylog:directIo=true,bufferBytes=8m."
              + " Repeat it to compare several; nothing after the colon means the defaults.")
  List<String> overrides = new ArrayList<>();

  @Option(
      names = "--bare",
      paramLabel = "MODE",
      description =
          "A plain file, for scale in commit-1, sparse and replay: buffered, direct, handoff or"
              + " handoff-direct. Repeat it.")
  List<String> bareModes = new ArrayList<>();

  /**
   * Returns the variants, build by build and then the bare ones. They run from copies, made in
   * {@code directory}, because each case loads its classes anew and would otherwise pick up a
   * recompilation.
   */
  List<Variant> variants(Path directory) throws IOException, InterruptedException {
    Map<String, Path> paths = paths();
    List<Variant> variants = new ArrayList<>();
    for (Map.Entry<String, Path> build : paths.entrySet()) {
      Path copy = directory.resolve("build-" + build.getKey());
      Commands.run("cp", "-RL", "--", build.getValue(), copy);
      for (String settings : settingsOf(build.getKey(), paths)) {
        variants.add(new Variant(build.getKey(), copy, settings));
      }
    }
    for (String mode : bareModes) {
      BareMode.of(mode); // Refuses a bad mode now, also if no case that was chosen would use it.
      variants.add(new Variant(Variant.BARE, variants.get(0).classes(), mode));
    }
    if (variants.size() > MAX_VARIANTS) {
      throw new IllegalArgumentException(
          "at most " + MAX_VARIANTS + " variants can take turns, not " + variants.size());
    }
    return variants;
  }

  private Map<String, Path> paths() throws IOException {
    if (builds.isEmpty()) {
      return Map.of("ferrylog", bundledBuild());
    }
    Map<String, Path> paths = new LinkedHashMap<>();
    for (String build : builds) {
      if (!build.matches("[\\w.-]+=.+")) {
        throw new IllegalArgumentException(
            "--build takes NAME=PATH, with a name of letters, digits and ._-, not " + build);
      }
      String[] parts = build.split("=", 2);
      if (parts[0].equals(Variant.BARE)) {
        throw new IllegalArgumentException("no build may be called bare: --bare uses that name");
      }
      Path path = Path.of(parts[1]);
      if (!Files.exists(path) || !VariantLoader.isBuild(path)) {
        throw new IllegalArgumentException(path + " is no jar or class folder of wal-core");
      }
      if (paths.put(parts[0], path) != null) {
        throw new IllegalArgumentException("two builds are called " + parts[0]);
      }
    }
    return paths;
  }

  private List<String> settingsOf(String build, Map<String, Path> paths) {
    List<String> settings = new ArrayList<>();
    for (String override : overrides) {
      String[] parts = override.split(":", 2);
      if (parts.length != 2 || !(parts[0].equals(EVERY_BUILD) || paths.containsKey(parts[0]))) {
        throw new IllegalArgumentException(
            "--set takes BUILD:SETTINGS, with * or one of " + paths.keySet() + ", not " + override);
      }
      if (parts[0].equals(EVERY_BUILD) || parts[0].equals(build)) {
        settings.add(parts[1]);
      }
    }
    return settings.isEmpty() ? List.of("") : settings;
  }

  /** The wal-core on this program's class path. */
  static Path bundledBuild() throws IOException {
    try {
      Class<?> wal = Class.forName(VariantLoader.WAL, false, Lineup.class.getClassLoader());
      return Path.of(wal.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (ClassNotFoundException | URISyntaxException e) {
      throw new IOException("cannot find the bundled wal-core; name one with --build", e);
    }
  }
}
