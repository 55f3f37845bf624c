package io.ferrylog.model;

import io.ferrylog.internal.simulation.Call;
import io.ferrylog.internal.simulation.Interceptor;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;

/**
 * The history of one trial, to print when it fails: the calls to the log and the disk's changes.
 */
final class Journal implements Interceptor {
  private record Line(String thread, Object text) {}

  private final Queue<Line> lines = new ConcurrentLinkedQueue<>();
  private final Tally tally;

  Journal(Tally tally) {
    this.tally = tally;
  }

  void note(Object text) {
    lines.add(new Line(Thread.currentThread().getName(), text));
  }

  /** Notes and counts an event. */
  void count(String event, Object detail) {
    tally.add(event);
    note(event + " " + detail);
  }

  @Override
  public void after(Call call) {
    if (Mishaps.CHANGES.test(call)) {
      note(call);
    }
  }

  @Override
  public void halted() {
    note("The disk halts");
  }

  @Override
  public String toString() {
    return lines.stream()
        .map(line -> "[" + line.thread + "] " + line.text)
        .collect(Collectors.joining("\n"));
  }
}
