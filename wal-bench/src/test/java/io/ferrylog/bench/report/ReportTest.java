package io.ferrylog.bench.report;

import static io.ferrylog.bench.contender.Contender.ARTEMIS;
import static io.ferrylog.bench.contender.Contender.FERRYLOG;
import static io.ferrylog.bench.contender.Contender.LOCKED;
import static io.ferrylog.bench.contender.Contender.ROCKSDB;
import static io.ferrylog.bench.result.Metric.P99_MICROS;
import static io.ferrylog.bench.result.Metric.RATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Entry;
import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.ResultsFile;
import io.ferrylog.bench.result.Sample;
import io.ferrylog.bench.suite.Cases;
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
    assertThat(report().peerWins()).contains("locked").doesNotContain("rocksdb");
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

  private void measure(String run, Contender who, Metric metric, double... rounds)
      throws IOException {
    for (int round = 0; round < rounds.length; round++) {
      file().add(new Sample(run, CASE, Entry.of(who), round, Map.of(metric, rounds[round]), ""));
    }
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
