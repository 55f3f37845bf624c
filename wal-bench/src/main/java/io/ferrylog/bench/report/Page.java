package io.ferrylog.bench.report;

import io.ferrylog.bench.result.Score;
import io.ferrylog.bench.suite.Group;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Fills the slots of a Markdown page, and leaves the rest of it. A slot is the lines between {@code
 * <!-- NAME -->} and {@code <!-- /NAME -->}, where the name is {@code targets}, {@code runs},
 * {@code table GROUP} or {@code chart GROUP}; or, from the {@link Digest}, {@code wins}, {@code
 * mechanisms} or {@code summary CASE...}. Charts go in {@code charts/} beside the page.
 */
public final class Page {
  private static final Pattern SLOT =
      Pattern.compile("<!-- ([a-z][a-z0-9 -]*) -->.*?<!-- /\\1 -->", Pattern.DOTALL);

  private static final String SUMMARY = "summary ";

  private Page() {}

  /** Writes a page that holds the whole report. */
  public static void create(Path page, Report report) throws IOException {
    StringBuilder text = new StringBuilder("# Ferrylog's benchmarks\n\n## Targets\n\n");
    text.append(slot("targets", "")).append("\n\n").append(slot("runs", ""));
    text.append("\n\n## Where a peer wins\n\n").append(slot("wins", "")).append('\n');
    for (Group group : report.groups()) {
      if (report.details(group).isPresent()) {
        text.append("\n## ").append(group.title()).append("\n\n");
        text.append(slot("chart " + group.name(), "")).append("\n\n");
        text.append(slot("table " + group.name(), "")).append('\n');
      }
    }
    Files.writeString(page, text);
    update(page, report);
  }

  /**
   * Fills a page for others to read. Throws, and changes nothing, if a figure is not fit for it.
   */
  public static void publish(Path page, Report report) throws IOException {
    List<String> unfit = report.unfitToPublish();
    if (!unfit.isEmpty()) {
      throw new IllegalArgumentException(
          "%s is unchanged: a published figure needs %d clean rounds. Use --full, and --resume to repeat disturbed rounds. These have fewer:%n  %s"
              .formatted(page, Score.ROUNDS_TO_PUBLISH, String.join("\n  ", unfit)));
    }
    update(page, report);
  }

  /** Replaces what is in each slot. */
  static void update(Path page, Report report) throws IOException {
    Matcher slots = SLOT.matcher(Files.readString(page));
    StringBuilder text = new StringBuilder();
    while (slots.find()) {
      String name = slots.group(1);
      slots.appendReplacement(
          text, Matcher.quoteReplacement(slot(name, content(name, page, report))));
    }
    if (text.isEmpty()) {
      throw new IllegalArgumentException(page + " has no slot, such as " + slot("targets", ""));
    }
    Files.writeString(page, slots.appendTail(text));
  }

  private static String slot(String name, String content) {
    String body = content.isBlank() ? "" : "\n\n" + content.strip() + "\n\n";
    return "<!-- " + name + " -->" + body + "<!-- /" + name + " -->";
  }

  private static String content(String name, Path page, Report report) throws IOException {
    for (Group group : report.groups()) {
      if (name.equals("table " + group.name())) {
        return report.details(group).orElse("Not measured.");
      }
      if (name.equals("chart " + group.name())) {
        String chart = "charts/" + group.name() + ".png";
        boolean drawn = Charts.draw(group, report.results(), page.resolveSibling(chart));
        return drawn ? "![%s](%s)".formatted(group.title(), chart) : "";
      }
    }
    Digest digest = new Digest(report.groups(), report.results());
    if (name.startsWith(SUMMARY)) {
      return digest.summary(List.of(name.substring(SUMMARY.length()).split(" ", -1)));
    }
    return switch (name) {
      case "targets" -> report.targets();
      case "runs" -> report.runs();
      case "wins" -> digest.peerWins();
      case "mechanisms" -> digest.mechanisms();
      default -> throw new IllegalArgumentException(page + " has an unknown slot: " + name);
    };
  }
}
