package io.ferrylog.bench.report;

import io.ferrylog.bench.result.Metric;
import io.ferrylog.bench.result.Score;
import java.math.BigDecimal;
import java.math.MathContext;
import java.text.NumberFormat;
import java.util.Locale;

/** How numbers are written. What is not finite is left blank. */
public final class Figures {
  private Figures() {}

  /** Three significant digits, which is more than the noise allows, or four below 10,000. */
  public static String number(double value) {
    if (!Double.isFinite(value)) {
      return "";
    }
    NumberFormat format = NumberFormat.getInstance(Locale.US);
    format.setMaximumFractionDigits(4);
    int digits = value >= 1000 && value < 10_000 ? 4 : 3;
    return format.format(BigDecimal.valueOf(value).round(new MathContext(digits)));
  }

  public static String ratio(double value) {
    return Double.isFinite(value) ? number(value) + "×" : "";
  }

  /** The extremes of the rounds, or nothing if they are the same. */
  static String range(Score score, Metric metric) {
    double min = score.min(metric);
    double max = score.max(metric);
    return min < max ? number(min) + "–" + number(max) : "";
  }
}
