package io.ferrylog.testkit;

import io.ferrylog.internal.simulation.Call;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;

/** The last operations of one boot, and what befell it. */
final class History {
  private static final int MAX_LINES = 100;

  private record Line(long number, Call call, String thread) {
    @Override
    public String toString() {
      return String.format(Locale.ROOT, "%8d %s [%s]", number, call, thread);
    }
  }

  /** Operations and notes, which become text only if it is asked for. */
  private final Deque<Object> lines = new ArrayDeque<>();

  private final List<String> losses = new ArrayList<>();
  private long linesLeftOut;
  private long lossesLeftOut;

  void add(long number, Call call) {
    append(new Line(number, call, Thread.currentThread().getName()));
  }

  void note(String text) {
    append(text);
  }

  synchronized void restartWith(String text) {
    lines.clear();
    linesLeftOut = 0;
    note(text);
  }

  synchronized void noteLoss(String what) {
    if (losses.size() < MAX_LINES) {
      losses.add(what);
    } else {
      lossesLeftOut++;
    }
  }

  private synchronized void append(Object line) {
    if (lines.size() == MAX_LINES) {
      lines.remove();
      linesLeftOut++;
    }
    lines.add(line);
  }

  @Override
  public synchronized String toString() {
    StringBuilder text = new StringBuilder();
    if (linesLeftOut > 0) {
      text.append("(").append(linesLeftOut).append(" earlier lines)\n");
    }
    lines.forEach(line -> text.append(line).append('\n'));
    losses.forEach(loss -> text.append("  It lost ").append(loss).append('\n'));
    if (lossesLeftOut > 0) {
      text.append("  It lost ").append(lossesLeftOut).append(" more\n");
    }
    return text.toString();
  }
}
