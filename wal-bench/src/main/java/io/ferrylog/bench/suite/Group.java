package io.ferrylog.bench.suite;

import io.ferrylog.bench.result.Metric;
import java.util.List;

/**
 * Cases that share a table and a chart.
 *
 * @param columns the table's figures, of which the first ranks the entries
 * @param charted the chart's figure
 */
public record Group(
    String name, String title, List<Metric> columns, Metric charted, List<Case> cases) {
  Group(String name, String title, List<Metric> columns, List<Case> cases) {
    this(name, title, columns, columns.get(0), cases);
  }

  public Metric ranking() {
    return columns.get(0);
  }
}
