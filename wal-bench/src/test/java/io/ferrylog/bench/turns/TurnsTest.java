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
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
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
            "| old | 200 | 100 to 400 | 1× | 1 to 1 | 30 | 1× | 20 |",
            "| new:directIo=on | 300 | 100 to 800 | 2× | 0.5 to 3 | 17.5 | 0.583× | 20 |");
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
  @ValueSource(strings = {"tailing", "tailing-commit", "paced-4k"})
  void whatIsCountedIsInTheLog(String name) throws Exception {
    Plan plan = new Plan();
    plan.logMebibytes = 16;
    plan.recordBytes = 16;
    plan.sliceSeconds = 0.01;
    try (VariantLoader loader = bundled()) {
      Player player = loader.newPlayer(Load.select(List.of(name)).get(0), plan);
      player.openLog(directory.resolve("unplayed"));
      player.closeLog();
      player.openLog(directory.resolve("played"));
      long operations = player.play().operations() + player.play().operations();
      player.closeLog();

      assertThat(operations).isPositive().isEqualTo(records("played") - records("unplayed"));
    }
  }

  @Test
  void bareVariantsPlayOnlyTheirCases() throws Exception {
    String report =
        run(
            "--bare buffered --bare handoff --hogs 1 --rounds 1 --slice 0.01 --warm-up 0"
                + " --log-mib 16 --record-bytes 5000 -c commit-1,replay,sparse-1000,drop");

    assertThat(report.lines().filter(line -> line.startsWith("| Latency"))).hasSize(2);
    assertThat(report.lines().filter(line -> line.startsWith("| bare:handoff "))).hasSize(4);
    assertThat(report.substring(report.indexOf("| drop"))).doesNotContain("bare");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aStallInOneRoundShowsOnlyInThePercentileOfAll() {
    List<Variant> variants =
        List.of(new Variant("old", directory, ""), new Variant("new", directory, ""));
    List<Slice> steady = List.of(timed(1, 2, 6), timed(1, 2, 6), timed(1, 2, 6));
    List<Slice> stalled = List.of(timed(1, 2, 3), timed(1, 2, 60), timed(1, 2, 3));
    String table = LatencyTable.of(variants, List.of(steady, stalled));

    assertThat(table.replaceAll(" +", " "))
        .contains("| new | 2 (0.667×) | 2 (1×) | 3 (0.5×) | 60 (10×) |");
    assertThat(steady.get(0).rate()).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({
    "--rounds 0, --rounds must be from 1 to 1000",
    "--slice NaN, --slice must be from 0.01 to 10",
    "--hogs -1, --hogs must be from 0 to 256",
    "--bare mapped, handoff-direct], not mapped",
    "-b bare=target/classes, no build may be called bare",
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

  /** A slice of two seconds, in one of which commits with these latencies were timed. */
  private static Slice timed(long... micros) {
    Latencies latencies = new Latencies(LongStream.of(micros).map(us -> us * 1000), 1_000_000_000);
    return new Slice(new Player.Work(100, false, latencies), 2_000_000_000, 0, 0);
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
