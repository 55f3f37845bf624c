package io.ferrylog.bench.report;

import io.ferrylog.bench.contender.Contender;
import io.ferrylog.bench.result.Results;
import io.ferrylog.bench.result.Score;
import io.ferrylog.bench.suite.Case;
import io.ferrylog.bench.suite.Group;
import java.awt.Color;
import java.awt.Font;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.CategoryAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.labels.ItemLabelAnchor;
import org.jfree.chart.labels.ItemLabelPosition;
import org.jfree.chart.labels.StandardCategoryItemLabelGenerator;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.plot.PlotOrientation;
import org.jfree.chart.renderer.category.BarRenderer;
import org.jfree.chart.renderer.category.StandardBarPainter;
import org.jfree.chart.ui.TextAnchor;
import org.jfree.data.category.CategoryDataset;
import org.jfree.data.category.DefaultCategoryDataset;

/** A bar chart for a group: a cluster for each case, and in it a bar for each entry. */
final class Charts {
  private static final int WIDTH = 760;
  private static final int FRAME_HEIGHT = 120;
  private static final int BAR_HEIGHT = 15;
  private static final Map<Contender, Color> COLOURS =
      Map.of(
          Contender.FERRYLOG, new Color(0x0072b2),
          Contender.ROCKSDB, new Color(0xe69f00),
          Contender.BOOKKEEPER, new Color(0x009e73),
          Contender.ARTEMIS, new Color(0xcc79a7),
          Contender.CHRONICLE, new Color(0xd55e00),
          Contender.AERON, new Color(0x56b4e9),
          Contender.LOCKED, new Color(0x555555),
          Contender.BARE, new Color(0xb8a888),
          Contender.ATOMIC_ADD, new Color(0x0072b2));

  private Charts() {}

  /** Writes a PNG file, and returns true, unless the group has nothing to compare. */
  static boolean draw(Group group, Results results, Path file) throws IOException {
    DefaultCategoryDataset bars = new DefaultCategoryDataset();
    Map<String, Contender> series = new LinkedHashMap<>();
    for (Case each : group.cases()) {
      List<Score> scores = results.scores(each.name());
      for (Score score : scores) {
        Contender contender = score.entry().contender();
        boolean alone = scores.stream().filter(s -> s.entry().contender() == contender).count() < 2;
        // Among several cases, a bar for each variant would leave gaps in the other clusters.
        boolean merged = alone || group.cases().size() > 2;
        String label = merged ? contender.label() : score.entry().label();
        Score shown =
            merged
                ? results
                    .best(each.name(), group.ranking(), e -> e.contender() == contender)
                    .orElse(score)
                : score;
        series.put(label, contender);
        bars.addValue(shown.median(group.charted()), label, each.title());
      }
    }
    if (series.size() < 2) {
      return false;
    }
    int height = FRAME_HEIGHT + BAR_HEIGHT * (bars.getRowCount() + 1) * bars.getColumnCount();
    JFreeChart chart = chart(group, bars, List.copyOf(series.values()));
    Files.createDirectories(file.resolveSibling("."));
    ChartUtils.saveChartAsPNG(file.toFile(), chart, WIDTH, height);
    return true;
  }

  private static JFreeChart chart(Group group, CategoryDataset bars, List<Contender> series) {
    CategoryAxis cases = new CategoryAxis();
    cases.setMaximumCategoryLabelLines(3);
    cases.setMaximumCategoryLabelWidthRatio(0.2f);
    cases.setCategoryMargin(0.15);
    String better = group.charted().higherIsBetter() ? "more" : "less";
    NumberAxis values = new NumberAxis(group.charted().heading() + " (" + better + " is better)");
    values.setUpperMargin(0.15);
    CategoryPlot plot = new CategoryPlot(bars, cases, values, renderer(series));
    plot.setOrientation(PlotOrientation.HORIZONTAL);
    plot.setOutlineVisible(false);
    JFreeChart chart =
        new JFreeChart(group.title(), new Font(Font.SANS_SERIF, Font.BOLD, 15), plot, true);
    chart.setBackgroundPaint(Color.WHITE);
    return chart;
  }

  private static BarRenderer renderer(List<Contender> series) {
    BarRenderer renderer = new BarRenderer();
    renderer.setBarPainter(new StandardBarPainter());
    renderer.setShadowVisible(false);
    renderer.setItemMargin(0.05);
    renderer.setDefaultItemLabelsVisible(true);
    renderer.setDefaultPositiveItemLabelPosition(
        new ItemLabelPosition(ItemLabelAnchor.OUTSIDE3, TextAnchor.CENTER_LEFT));
    renderer.setDefaultItemLabelGenerator(
        new StandardCategoryItemLabelGenerator() {
          @Override
          public String generateLabel(CategoryDataset bars, int row, int column) {
            return Figures.number(bars.getValue(row, column).doubleValue());
          }
        });
    for (int i = 0; i < series.size(); i++) {
      Color colour = COLOURS.getOrDefault(series.get(i), Color.GRAY);
      for (int earlier = series.indexOf(series.get(i)); earlier < i; earlier++) {
        colour = series.get(earlier) == series.get(i) ? paler(colour) : colour;
      }
      renderer.setSeriesPaint(i, colour);
    }
    return renderer;
  }

  private static Color paler(Color colour) {
    return new Color(colour.getRed(), colour.getGreen(), colour.getBlue(), colour.getAlpha() / 2);
  }
}
