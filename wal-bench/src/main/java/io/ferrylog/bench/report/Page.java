package io.ferrylog.bench.report;

import io.ferrylog.bench.suite.Group;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Puts a report into a Markdown page, between the lines {@code <!-- NAME -->} and {@code <!-- /NAME
 * -->} for the names targets, wins, runs and details. Charts go in {@code charts/} beside the page.
 */
public final class Page {
  private static final String BLANK =
      """
      # Ferrylog's benchmarks

      ## Targets

      <!-- targets -->
      <!-- /targets -->

      <!-- runs -->
      <!-- /runs -->

      ## Where a peer wins

      <!-- wins -->
      <!-- /wins -->

      ## All figures

      <!-- details -->
      <!-- /details -->
      """;

  private Page() {}

  /** Writes a page that holds the report alone. */
  public static void create(Path page, Report report) throws IOException {
    Files.writeString(page, BLANK);
    update(page, report);
  }

  /** Replaces the report in a page, and leaves the rest of it. */
  public static void update(Path page, Report report) throws IOException {
    String text = Files.readString(page);
    text = replace(text, "targets", report.targets());
    text = replace(text, "runs", report.runs());
    text = replace(text, "wins", report.peerWins());
    // Drawing needs fonts, which a server may lack. The tables above are saved before it starts.
    Files.writeString(page, text);
    Files.writeString(page, replace(text, "details", details(page, report)));
  }

  private static String details(Path page, Report report) throws IOException {
    StringBuilder text = new StringBuilder();
    for (Group group : report.groups()) {
      Optional<String> table = report.details(group);
      if (table.isPresent()) {
        text.append("### ").append(group.title()).append("\n\n");
        String chart = "charts/" + group.name() + ".png";
        if (Charts.draw(group, report.results(), page.resolveSibling(chart))) {
          text.append("![%s](%s)\n\n".formatted(group.title(), chart));
        }
        text.append(table.get()).append('\n');
      }
    }
    return text.toString();
  }

  static String replace(String page, String name, String content) {
    String open = "<!-- " + name + " -->";
    String close = "<!-- /" + name + " -->";
    int start = page.indexOf(open);
    int end = page.indexOf(close);
    if (start < 0 || end < start) {
      throw new IllegalArgumentException("the page lacks " + open + " followed by " + close);
    }
    String head = page.substring(0, start + open.length());
    return head + "\n\n" + content.strip() + "\n\n" + page.substring(end);
  }
}
