package io.ferrylog.bench.suite;

import static io.ferrylog.bench.contender.Contender.ATOMIC_ADD;
import static io.ferrylog.bench.contender.Contender.LOCKED;
import static io.ferrylog.bench.contender.Contender.SPINLOCK;

import io.ferrylog.bench.result.Entry;
import java.util.List;

/** One of the log's mechanisms, and the two entries of a case that differ in nothing else. */
public record Mechanism(String title, String caseName, Entry with, Entry without) {
  public static final List<Mechanism> ALL =
      List.of(
          new Mechanism(
              "Atomic add, against a spinlock",
              "reserve-16",
              Entry.of(ATOMIC_ADD),
              Entry.of(SPINLOCK)),
          inBaseline(
              "Late choice of target, against early",
              "flush-target",
              "commit=late-target",
              "commit=early-target"),
          inBaseline(
              "Release by LSN, against waking all", "release", "commit=by-lsn", "commit=group"),
          inBaseline(
              "Writing beside the force, against in turn",
              "beside",
              "force=beside,flushAfterBytes=8m",
              "force=in-turn,flushAfterBytes=8m"),
          inBaseline(
              "Waking by volume, against on each append", "wake", "wake=volume", "wake=each"));

  private static Mechanism inBaseline(String title, String caseName, String with, String without) {
    return new Mechanism(title, caseName, new Entry(LOCKED, with), new Entry(LOCKED, without));
  }
}
