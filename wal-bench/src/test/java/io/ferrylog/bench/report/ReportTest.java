package io.ferrylog.bench.report;

import static io.ferrylog.bench.contender.Contender.ARTEMIS;
import static io.ferrylog.bench.contender.Contender.BARE;
import static io.ferrylog.bench.contender.Contender.FERRYLOG;
import static io.ferrylog.bench.contender.Contender.LOCKED;
import static io.ferrylog.bench.contender.Contender.ROCKSDB;
import static io.ferrylog.bench.result.Metric.JIT_PERCENT;
import static io.ferrylog.bench.result.Metric.OTHERS_PERCENT;
import static io.ferrylog.bench.result.Metric.P99_MICROS;
import static io.ferrylog.bench.result.Metric.RATE;
import static io.ferrylog.bench.result.Metric.STOLEN_PERCENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Entry;
import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.ResultsFile;
import io.ferrylog.bench.result.Sample;
import io.ferrylog.bench.suite.Case;
import io.ferrylog.bench.suite.Cases;
import io.ferrylog.bench.suite.Group;
import io.ferrylog.bench.suite.Mechanism;
import io.ferrylog.bench.suite.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
  private static final String CASE = "commit-8";

  @TempDir Path directory;

  @Test
  void rateIsJudgedByTheMedianAgainstTheFastestPeer() throws IOException {
    measure("1", FERRYLOG, RATE, 10, 300, 900);
    measure("1", ROCKSDB, RATE, 100);
    measure("1", ARTEMIS, RATE, 200);

    assertThat(judge(RATE, 1.5, ROCKSDB, ARTEMIS).ratio()).isEqualTo(1.5);
    assertThat(judge(RATE, 1.5, ROCKSDB, ARTEMIS).met()).isTrue();
    assertThat(judge(RATE, 1.51, ROCKSDB, ARTEMIS).met()).isFalse();
  }

  @Test
  void latencyIsJudgedAgainstTheLowest() throws IOException {
    measure("1", FERRYLOG, P99_MICROS, 150);
    measure("1", ROCKSDB, P99_MICROS, 100);
    measure("1", ARTEMIS, P99_MICROS, 200);

    assertThat(judge(P99_MICROS, 1, ROCKSDB, ARTEMIS).met()).isFalse();
    assertThat(judge(P99_MICROS, 1, ARTEMIS).met()).isTrue();
  }

  @Test
  void peerThatFailedIsNamedAndNeverBeaten() throws IOException {
    measure("1", FERRYLOG, RATE, 300);
    measure("1", ROCKSDB, RATE, 100);
    file().add(new Sample("1", CASE, Entry.of(ARTEMIS), 0, Map.of(), "no\tlibaio"));

    assertThat(judge(RATE, 1, ARTEMIS).met()).isFalse();
    assertThat(judge(RATE, 1, ROCKSDB, ARTEMIS).notes()).containsExactly("without artemis");
  }

  @Test
  void laterRunReplacesWhatItMeasuredEvenIfWorseAndTheMixIsNamed() throws IOException {
    measure("1", FERRYLOG, RATE, 900, 900);
    measure("1", ROCKSDB, RATE, 100);
    measure("2", FERRYLOG, RATE, 200);

    assertThat(judge(RATE, 1, ROCKSDB).ratio()).isEqualTo(2);
    assertThat(judge(RATE, 1, ROCKSDB).notes()).containsExactly("rocksdb from another run");
  }

  @Test
  void baselineCountsAsPeerAndTheBestLibraryIsNamedBesideIt() throws IOException {
    measure("1", FERRYLOG, RATE, 400);
    measure("1", ROCKSDB, RATE, 100);
    measure("1", LOCKED, RATE, 500);

    assertThat(judge(RATE, 1, ROCKSDB, LOCKED).met()).isFalse();
    assertThat(judge(RATE, 1, ROCKSDB, LOCKED).notes()).containsExactly("4× rocksdb");
    assertThat(digest().peerWins()).contains("locked").doesNotContain("rocksdb");
  }

  @Test
  void pageKeepsItsOwnTextWhenItsSlotsAreFilled() throws IOException {
    measure("1", FERRYLOG, RATE, 12_345);
    Path page = directory.resolve("page.md");
    Files.writeString(page, "Before\n<!-- table commit -->stale<!-- /table commit -->\nAfter\n");
    Page.update(page, report());

    assertThat(Files.readString(page))
        .startsWith("Before\n<!-- table commit -->")
        .contains("12,300")
        .doesNotContain("stale")
        .endsWith("<!-- /table commit -->\nAfter\n");
  }

  @Test
  void misspeltSlotIsRefusedAndThePageKept() throws IOException {
    String text = "<!-- table comit -->old<!-- /table comit -->";
    Path page = Files.writeString(directory.resolve("page.md"), text);

    assertThatThrownBy(() -> Page.update(page, report())).hasMessageContaining("table comit");
    assertThat(page).hasContent(text);
  }

  @Test
  void pageIsRefusedUntilADisturbedRoundHasBeenRepeated() throws IOException {
    String text = "<!-- table commit -->old<!-- /table commit -->";
    Path page = Files.writeString(directory.resolve("page.md"), text);
    measure("1", FERRYLOG, RATE, 10, 20, 30, 40, 50);
    measure("1", ROCKSDB, RATE, 11, 12, 13, 14);
    addRound(Entry.of(ROCKSDB), 4, Map.of(RATE, 1.0, OTHERS_PERCENT, 30.0));

    assertThatThrownBy(() -> Page.publish(page, report()))
        .hasMessageEndingWith("commit-8, rocksdb: 4");
    assertThat(page).hasContent(text);
    assertThat(file().read().disturbedTrials()).isOne();
    assertThat(judge(RATE, 1, ROCKSDB).reference()).isEqualTo(12.5);
    assertThat(judge(RATE, 1, ROCKSDB).doubts()).containsExactly("clean rounds: 4");

    addRound(Entry.of(ROCKSDB), 4, Map.of(RATE, 15.0, OTHERS_PERCENT, 1.0));
    Page.publish(page, report());
    assertThat(file().read().disturbedTrials()).isZero();
    assertThat(page).content().contains("10–50", "11–15", "5 of 5");
  }

  @Test
  void roundIsNotCleanIfUncheckedOrIfTheHostTookTheCores() throws IOException {
    addRound(Entry.of(FERRYLOG), 0, Map.of(RATE, 1.0));
    addRound(Entry.of(FERRYLOG), 1, Map.of(RATE, 1.0, OTHERS_PERCENT, 0.0, STOLEN_PERCENT, 40.0));

    assertThat(report().unfitToPublish()).containsExactly("commit-8, ferrylog: 0");
  }

  @Test
  void peerThatWasStillBeingCompiledIsFlagged() throws IOException {
    addRound(Entry.of(FERRYLOG), 0, Map.of(RATE, 2.0, JIT_PERCENT, 1.0));
    addRound(Entry.of(ARTEMIS), 0, Map.of(RATE, 1.0, JIT_PERCENT, 60.0));

    assertThat(judge(RATE, 1, ARTEMIS).doubts())
        .contains("artemis cold")
        .doesNotContain("ferrylog cold");
  }

  @Test
  void defaultOptionsAreJudgedEvenIfOthersAreFaster() throws IOException {
    measure("1", FERRYLOG, RATE, 100);
    measure("1", ROCKSDB, RATE, 200);
    addRound(new Entry(FERRYLOG, "directIo=true"), 0, Map.of(RATE, 900.0));

    assertThat(judge(RATE, 1, ROCKSDB).figure()).isEqualTo(100);
    assertThat(digest().peerWins()).contains("rocksdb");
  }

  @Test
  void devicesBandwidthReplacesATargetOnlyWhereItAsksForLess() throws IOException {
    Target limit = new Target(RATE, 0.85, new Target.BestOf(CASE, List.of(BARE)));
    Target target = new Target(RATE, 4, new Target.BestOf(CASE, List.of(ROCKSDB)), limit);
    measure("1", FERRYLOG, RATE, 300);
    measure("1", ROCKSDB, RATE, 100);
    assertThat(Verdict.judge(CASE, target, file().read()).met()).isFalse();

    measure("1", BARE, RATE, 320);
    Verdict slowDevice = Verdict.judge(CASE, target, file().read());
    assertThat(slowDevice.met()).isTrue();
    assertThat(slowDevice.notes()).containsExactly("3× rocksdb");

    measure("1", BARE, RATE, 1000);
    assertThat(Verdict.judge(CASE, target, file().read()).referenceName()).isEqualTo("rocksdb");
  }

  @Test
  void summaryHasTheBestLibraryAndNotTheBaseline() throws IOException {
    measure("1", FERRYLOG, RATE, 300, 400, 500);
    measure("1", ROCKSDB, RATE, 100);
    addRound(Entry.of(ARTEMIS), 0, Map.of(RATE, 200.0, JIT_PERCENT, 60.0));
    measure("1", LOCKED, RATE, 900);

    assertThat(digest().summary(List.of(CASE)))
        .contains("| Durable commit, 8 threads | 400 (300–500) | artemis 200† | |");
    assertThatThrownBy(() -> digest().summary(List.of("comit-8"))).hasMessageContaining("comit-8");
  }

  @Test
  void eachMechanismHasBothItsEntriesInTheSuiteAndItsGainIsAboveOneIfItPays() throws IOException {
    for (Group group : Cases.groups()) {
      for (Case each : group.cases()) {
        for (Entry entry : each.entries(true)) {
          boolean isOn = Mechanism.ALL.stream().anyMatch(one -> one.with().equals(entry));
          double figure = isOn == group.ranking().higherIsBetter() ? 6 : 2;
          file().add(new Sample("1", each.name(), entry, 0, Map.of(group.ranking(), figure), ""));
        }
      }
    }

    assertThat(digest().mechanisms().lines().skip(2))
        .hasSize(5)
        .allMatch(row -> row.endsWith("| 3× |"));
  }

  private Digest digest() throws IOException {
    return new Digest(Cases.groups(), file().read());
  }

  private void measure(String run, Contender who, Metric metric, double... rounds)
      throws IOException {
    for (int round = 0; round < rounds.length; round++) {
      var figures = Map.of(metric, rounds[round], OTHERS_PERCENT, 0.0);
      file().add(new Sample(run, CASE, Entry.of(who), round, figures, ""));
    }
  }

  private void addRound(Entry entry, int round, Map<Metric, Double> figures) throws IOException {
    file().add(new Sample("1", CASE, entry, round, figures, ""));
  }

  private Verdict judge(Metric metric, double factor, Contender... peers) throws IOException {
    Target target = new Target(metric, factor, new Target.BestOf(CASE, List.of(peers)));
    return Verdict.judge(CASE, target, file().read());
  }

  private Report report() throws IOException {
    return new Report(Cases.groups(), file().read());
  }

  private ResultsFile file() {
    return new ResultsFile(directory.resolve("results.tsv"));
  }
}
