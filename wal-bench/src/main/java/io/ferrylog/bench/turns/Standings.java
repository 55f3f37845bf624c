package io.ferrylog.bench.turns;

import io.ferrylog.bench.report.Figures;
import io.ferrylog.bench.report.Table;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The report on one case. */
final class Standings {
  private Standings() {}

  /** A table, and any warnings. {@code slices} has each variant's slices, round by round. */
  static String of(String caseName, List<Variant> variants, List<List<Slice>> slices) {
    Table table =
        new Table(
            List.of(caseName, "Ops/s", "Range", "Ratio", "Range", "CPU ns/op", "Busy after, ms"));
    StringBuilder warnings = new StringBuilder();
    for (int i = 0; i < variants.size(); i++) {
      table.add(row(variants.get(i).label(), slices.get(i), slices.get(0)));
      warnings.append(warnings(variants.get(i).label(), slices.get(i)));
    }
    return table.toString() + warnings;
  }

  private static List<String> row(String label, List<Slice> own, List<Slice> reference) {
    double[] rates = sorted(own.stream().mapToDouble(Slice::rate));
    // Pairing by round cancels noise that lasts longer than a round; a ratio of medians would not.
    double[] ratios =
        sorted(
            IntStream.range(0, own.size())
                .mapToDouble(round -> own.get(round).rate() / reference.get(round).rate()));
    // From totals, since the process's CPU clock is too coarse for a single slice.
    double cpuNanos = own.stream().mapToDouble(Slice::cpuNanos).sum();
    long operations = own.stream().mapToLong(slice -> slice.work().operations()).sum();
    double busyNanos = median(sorted(own.stream().mapToDouble(Slice::busyNanos)));
    return List.of(
        label,
        Figures.number(median(rates)),
        range(rates),
        Figures.ratio(median(ratios)),
        range(ratios),
        Figures.number(cpuNanos / operations),
        Long.toString(Math.round(busyNanos / 1e6)));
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

  private static double[] sorted(DoubleStream values) {
    return values.sorted().toArray();
  }

  private static double median(double[] sorted) {
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  private static String range(double[] sorted) {
    return Figures.number(sorted[0]) + " to " + Figures.number(sorted[sorted.length - 1]);
  }
}
