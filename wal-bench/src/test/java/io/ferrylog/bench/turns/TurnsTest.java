package io.ferrylog.bench.turns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.Wal;
import io.ferrylog.WalReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class TurnsTest {
  @TempDir Path directory;

  @Test
  void eachVariantHasItsOwnBuildLoopAndLibraries() throws Exception {
    try (VariantLoader one = bundled();
        VariantLoader other = bundled()) {
      for (VariantLoader loader : List.of(one, other)) {
        Player player = loader.newPlayer(Load.ALL.get(0), new Plan());
        assertThat(player.getClass().getClassLoader()).isSameAs(loader);
        for (String name : List.of("io.ferrylog.Wal", "org.jctools.queues.MpscArrayQueue")) {
          assertThat(loader.loadClass(name).getClassLoader()).isSameAs(loader);
        }
      }
    }
  }

  @Test
  void whatABuildLacksIsNotTakenFromTheClassPath() throws Exception {
    try (VariantLoader loader = new VariantLoader(new Variant("empty", directory, ""))) {
      assertThatThrownBy(() -> loader.newPlayer(Load.ALL.get(0), new Plan()))
          .hasMessageContainingAll("empty: cannot load", "io/ferrylog/");
    }
  }

  @Test
  void aGrowingLogStopsAtItsBoundAndHoldsWhatWasCounted() throws Exception {
    Plan plan = new Plan();
    plan.logMebibytes = 16;
    plan.sliceSeconds = 3600;
    try (VariantLoader loader = bundled()) {
      Player player = loader.newPlayer(Load.select(List.of("growing-16")).get(0), plan);
      player.openLog(directory.resolve("unplayed"));
      player.closeLog();
      player.openLog(directory.resolve("played"));
      assertThat(player.needsLog()).isFalse();
      Player.Work work = player.play();
      assertThat(player.needsLog()).isTrue();
      player.closeLog();

      assertThat(work.cutShort()).isTrue();
      assertThat(work.operations()).isEqualTo(records("played") - records("unplayed"));
    }
  }

  @Test
  void theRatioIsTheMedianOfTheRoundsNotTheRatioOfTheMedians() {
    List<Variant> variants =
        List.of(new Variant("old", directory, ""), new Variant("new", directory, "directIo=on"));
    String table =
        Standings.of("case", variants, List.of(slices(100, 200, 400), slices(300, 100, 800)));

    assertThat(table.lines().skip(2).map(line -> line.replaceAll(" +", " ")))
        .containsExactly(
            "| old | 200 | 100 to 400 | 1× | 1 to 1 | 30 | 20 |",
            "| new:directIo=on | 300 | 100 to 800 | 2× | 0.5 to 3 | 17.5 | 20 |");
  }

  @Test
  void everyKindOfCaseRunsAndLeavesNothing() throws Exception {
    List<String> cases = List.of("append-1", "growing-1", "commit-8", "pipelined", "replay");
    String report =
        run(
            "-s ferrylog: -s *:bufferBytes=1m --rounds 2 --slice 0.01 --warm-up 0 --log-mib 16 -c "
                + String.join(",", cases));

    assertThat(report).contains(cases);
    assertThat(report.lines().filter(line -> line.startsWith("| ferrylog:bufferBytes=1m ")))
        .hasSameSizeAs(cases);
    assertThat(directory).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({
    "--rounds 0, --rounds must be from 1 to 1000",
    "--slice NaN, --slice must be from 0.01 to 10",
    "-c comit, no case is called comit",
    "-b old, --build takes NAME=PATH",
    "-b old=pom.xml, pom.xml is no jar or class folder of wal-core",
    "-s new:directIo=on, one of [ferrylog]",
    "--log-mib 16 -s ferrylog:bufferSize=1m, ferrylog:bufferSize=1m: Unknown option"
  })
  void badOptionsAreRefused(String arguments, String message) {
    assertThatThrownBy(() -> run(arguments))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
    assertThat(directory).isEmptyDirectory();
  }

  private String run(String arguments) throws Exception {
    List<String> words = new ArrayList<>(List.of(arguments.split(" ")));
    words.add("--dir=" + directory);
    StringWriter out = new StringWriter();
    TurnsCommand command = new TurnsCommand();
    new CommandLine(command).setOut(new PrintWriter(out)).parseArgs(words.toArray(String[]::new));
    assertThat(command.call()).isZero();
    return out.toString();
  }

  private static VariantLoader bundled() throws Exception {
    return new VariantLoader(new Variant("ferrylog", Lineup.bundledBuild(), ""));
  }

  /** Slices of one second, each with 7,000 ns of CPU time and 20 ms of work afterwards. */
  private static List<Slice> slices(long... operations) {
    return Arrays.stream(operations)
        .mapToObj(
            count -> new Slice(new Player.Work(count, false), 1_000_000_000, 7000, 20_000_000))
        .toList();
  }

  private long records(String log) throws Exception {
    long count = 0;
    try (Wal wal = Wal.open(directory.resolve(log));
        WalReader reader = wal.reader()) {
      while (reader.next()) {
        count++;
      }
    }
    return count;
  }
}
