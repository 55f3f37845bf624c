package io.ferrylog.bench.turns;

import io.ferrylog.bench.report.Figures;
import io.ferrylog.bench.report.Table;
import java.util.List;

/** The report on one case. */
final class Standings {
  private Standings() {}

  /** The tables, and any warnings. {@code slices} has each variant's slices, round by round. */
  static String of(String caseName, List<Variant> variants, List<List<Slice>> slices) {
    Table table =
        new Table(
            List.of(
                caseName,
                "Ops/s",
                "Range",
                "Ratio",
                "Range",
                "CPU ns/op",
                "Ratio",
                "Busy after, ms"));
    StringBuilder warnings = new StringBuilder();
    for (int i = 0; i < variants.size(); i++) {
      table.add(row(variants.get(i).label(), slices.get(i), slices.get(0)));
      warnings.append(warnings(variants.get(i).label(), slices.get(i)));
    }
    boolean timed = slices.get(0).get(0).work().latencies() != null;
    return table + (timed ? "\n" + LatencyTable.of(variants, slices) : "") + warnings;
  }

  private static List<String> row(String label, List<Slice> own, List<Slice> reference) {
    Rounds rates = Rounds.of(own, Slice::rate);
    Rounds ratios = Rounds.ratios(own, reference, Slice::rate);
    return List.of(
        label,
        Figures.number(rates.median()),
        rates.range(),
        Figures.ratio(ratios.median()),
        ratios.range(),
        Figures.number(cpuNanosPerOperation(own)),
        Figures.ratio(cpuNanosPerOperation(own) / cpuNanosPerOperation(reference)),
        Long.toString(Math.round(Rounds.of(own, Slice::busyNanos).median() / 1e6)));
  }

  /** From totals, since a median would leave out work that falls in few slices. */
  private static double cpuNanosPerOperation(List<Slice> slices) {
    return slices.stream().mapToDouble(Slice::cpuNanos).sum()
        / slices.stream().mapToLong(slice -> slice.work().operations()).sum();
  }

  private static String warnings(String label, List<Slice> own) {
    long cutShort = own.stream().filter(slice -> slice.work().cutShort()).count();
    long restless = own.stream().filter(slice -> slice.busyNanos() >= Quiet.LIMIT_NANOS).count();
    String text = "";
    if (cutShort > 0) {
      text +=
          "%s: %s of %s slices ended early; raise --log-mib\n"
              .formatted(label, cutShort, own.size());
    }
    if (restless > 0) {
      text +=
          "%s: a log did not go quiet after %s of %s slices\n"
              .formatted(label, restless, own.size());
    }
    return text;
  }
}
