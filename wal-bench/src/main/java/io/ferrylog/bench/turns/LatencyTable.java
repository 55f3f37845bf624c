package io.ferrylog.bench.turns;

import static java.util.Objects.requireNonNull;

import io.ferrylog.bench.report.Figures;
import io.ferrylog.bench.report.Table;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** The second table of a case that times its commits. */
final class LatencyTable {
  private LatencyTable() {}

  static String of(List<Variant> variants, List<List<Slice>> slices) {
    Table table = new Table(List.of("Latency, us", "Mean", "p50", "p99", "p99 of all"));
    List<Latencies> reference = latencies(slices.get(0));
    // A median hides a stall that falls in few slices, such as the preparation of a segment.
    double referenceP99 = Latencies.pool(reference).percentileNanos(99);
    for (int i = 0; i < variants.size(); i++) {
      List<Latencies> own = latencies(slices.get(i));
      double p99 = Latencies.pool(own).percentileNanos(99);
      table.add(
          List.of(
              variants.get(i).label(),
              median(own, reference, Latencies::meanNanos),
              median(own, reference, round -> round.percentileNanos(50)),
              median(own, reference, round -> round.percentileNanos(99)),
              cell(p99, p99 / referenceP99)));
    }
    return table.toString();
  }

  private static List<Latencies> latencies(List<Slice> slices) {
    return slices.stream().map(slice -> requireNonNull(slice.work().latencies())).toList();
  }

  private static String median(
      List<Latencies> own, List<Latencies> reference, ToDoubleFunction<Latencies> nanos) {
    return cell(Rounds.of(own, nanos).median(), Rounds.ratios(own, reference, nanos).median());
  }

  private static String cell(double nanos, double ratio) {
    return Figures.number(nanos / 1e3) + " (" + Figures.ratio(ratio) + ")";
  }
}
