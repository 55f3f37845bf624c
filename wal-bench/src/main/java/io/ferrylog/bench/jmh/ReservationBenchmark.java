package io.ferrylog.bench.jmh;

import io.ferrylog.bench.baseline.Reservation;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Reservation alone: no copy, no publication and no I/O. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH calls choose.
public class ReservationBenchmark {
  private Reservation reservation;
  private int recordBytes;

  @Setup
  public void choose(Subject subject) {
    recordBytes = subject.recordBytes;
    reservation =
        switch (subject.contender()) {
          case ATOMIC_ADD -> new Reservation.AtomicAdd();
          case SPINLOCK -> new Reservation.Spinlock();
          default -> throw new IllegalArgumentException(subject.contender + " is no reservation");
        };
  }

  @Benchmark
  public long reserve(Link link) {
    return reservation.reserve(recordBytes, link);
  }

  /** Each thread's place for the pointer to the previous record. */
  @State(Scope.Thread)
  public static class Link extends Reservation.Link {}
}
