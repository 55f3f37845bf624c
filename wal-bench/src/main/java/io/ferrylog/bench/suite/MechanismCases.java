package io.ferrylog.bench.suite;

import static io.ferrylog.bench.contender.Contender.ATOMIC_ADD;
import static io.ferrylog.bench.contender.Contender.FERRYLOG;
import static io.ferrylog.bench.contender.Contender.LOCKED;
import static io.ferrylog.bench.contender.Contender.SPINLOCK;
import static io.ferrylog.bench.result.Metric.CPU_MICROS;
import static io.ferrylog.bench.result.Metric.MEAN_MICROS;
import static io.ferrylog.bench.result.Metric.OPS_PER_SYNC;
import static io.ferrylog.bench.result.Metric.P50_MICROS;
import static io.ferrylog.bench.result.Metric.P99_MICROS;
import static io.ferrylog.bench.result.Metric.RATE;
import static io.ferrylog.bench.result.Metric.SYNCS_PER_SECOND;
import static io.ferrylog.bench.result.Metric.WAKE_UPS_IN_5_SECONDS;
import static io.ferrylog.bench.result.Metric.WAKE_UPS_PER_OP;
import static io.ferrylog.bench.result.Metric.WRITES_PER_SYNC;
import static io.ferrylog.bench.suite.Cases.CLOUD_VOLUME_MICROS;
import static io.ferrylog.bench.suite.Cases.HARD_DISK_MICROS;
import static io.ferrylog.bench.suite.Cases.committers;
import static io.ferrylog.bench.suite.Cases.threads;

import io.ferrylog.bench.jmh.ReservationBenchmark;
import io.ferrylog.bench.jmh.WakeUpScenario;
import java.util.ArrayList;
import java.util.List;

/**
 * What gathering costs where it cannot pay, and what each mechanism buys. A mechanism is switched
 * on and off in the baseline, so that nothing else differs, and Ferrylog runs beside the two.
 */
final class MechanismCases {
  /** The baseline never waits for a committer, and releases as Ferrylog does. */
  private static final String NO_GATHERING = "commit=by-lsn";

  private MechanismCases() {}

  static List<Group> groups() {
    return List.of(
        thinkTime(),
        independentArrivals(),
        reservation(),
        flushTarget(),
        release(),
        writeBesideForce(),
        quietWriter());
  }

  private static Group thinkTime() {
    List<Case> cases =
        List.of(
            think("fast", 0, 500),
            think("slow", CLOUD_VOLUME_MICROS, 500),
            think("slow", CLOUD_VOLUME_MICROS, 5000).quick(false));
    var columns = List.of(RATE, OPS_PER_SYNC, CPU_MICROS);
    return new Group("think", "Gathering with think time", columns, cases);
  }

  private static Case think(String disk, int syncMicros, int thinkMicros) {
    Workload workload = committers("closedLoop", 16, syncMicros).with("thinkMicros", thinkMicros);
    String title = "16 threads that think for " + thinkMicros + " µs, " + disk + " disk";
    return gathering("think-" + disk + "-" + thinkMicros, title, workload)
        .target(RATE, 0.95, List.of(LOCKED));
  }

  private static Group independentArrivals() {
    List<Case> cases = new ArrayList<>();
    for (int syncMicros : new int[] {0, CLOUD_VOLUME_MICROS}) {
      String disk = syncMicros == 0 ? "fast" : "slow";
      Workload open = committers("openLoop", 64, syncMicros).with("rate", 4000);
      Workload drop = committers("drop", 32, syncMicros);
      cases.add(gathering("open-" + disk, "4,000 arrivals a second, " + disk + " disk", open));
      cases.add(gathering("drop-" + disk, "32 committers drop to 1, " + disk + " disk", drop));
    }
    cases.forEach(each -> each.target(MEAN_MICROS, 1.05, List.of(LOCKED)));
    var columns = List.of(MEAN_MICROS, P50_MICROS, P99_MICROS, OPS_PER_SYNC, CPU_MICROS);
    return new Group("arrivals", "Gathering when nobody comes", columns, cases);
  }

  private static Case gathering(String name, String title, Workload workload) {
    return new Case(name, title, workload, Pace.BRIEF).run(FERRYLOG, "").run(LOCKED, NO_GATHERING);
  }

  private static Group reservation() {
    List<Case> cases = new ArrayList<>();
    for (int count : new int[] {1, 2, 4, 8, 16}) {
      Workload workload = Workload.of(ReservationBenchmark.class, "reserve").onThreads(count);
      cases.add(
          new Case("reserve-" + count, "Reservation, " + threads(count), workload, Pace.BRIEF)
              .run(List.of(ATOMIC_ADD, SPINLOCK))
              .quick(count == 1 || count == 16));
    }
    return new Group("reserve", "Atomic add against a spinlock", List.of(RATE, CPU_MICROS), cases);
  }

  private static Group flushTarget() {
    Workload workload = committers("closedLoop", 10, HARD_DISK_MICROS);
    Case target =
        new Case("flush-target", "10 committers, slow disk of 8333 µs", workload, Pace.BRIEF)
            .run(FERRYLOG, "")
            .run(LOCKED, "commit=late-target", "commit=early-target");
    String title = "Late against early choice of the flush target";
    return new Group("flush-target", title, List.of(RATE, OPS_PER_SYNC), List.of(target));
  }

  private static Group release() {
    Workload workload = committers("closedLoop", 32, CLOUD_VOLUME_MICROS);
    Case release =
        new Case("release", "32 committers, slow disk of 2000 µs", workload, Pace.BRIEF)
            .run(FERRYLOG, "")
            .run(LOCKED, "commit=by-lsn", "commit=group", "commit=late-target");
    var columns = List.of(WAKE_UPS_PER_OP, RATE, OPS_PER_SYNC, CPU_MICROS);
    String title = "Release by LSN against taking a lock again";
    return new Group("release", title, columns, List.of(release));
  }

  private static Group writeBesideForce() {
    Workload workload = Cases.APPEND.with("syncMicros", HARD_DISK_MICROS);
    Case beside =
        new Case("beside", "Async append, slow disk of 8333 µs", workload, Pace.BRIEF)
            .run(FERRYLOG, "")
            .run(LOCKED, "force=beside,flushAfterBytes=8m", "force=in-turn,flushAfterBytes=8m");
    var columns = List.of(RATE, WRITES_PER_SYNC, SYNCS_PER_SECOND, CPU_MICROS);
    String title = "Writing beside the force against doing both in turn";
    return new Group("beside", title, columns, List.of(beside));
  }

  private static Group quietWriter() {
    Workload workload = Workload.of(WakeUpScenario.class, "trickle").with("async", true);
    Case trickle =
        new Case("wake", "40,000 appends a second", workload, Pace.FIVE_SECONDS)
            .run(FERRYLOG, "")
            .run(LOCKED, "wake=volume", "wake=each");
    Case idle =
        new Case("idle", "An idle log", workload.with("rate", 0), Pace.FIVE_SECONDS)
            .run(FERRYLOG, "")
            .target(WAKE_UPS_IN_5_SECONDS, 1, new Target.Fixed(0));
    var columns = List.of(WAKE_UPS_IN_5_SECONDS, SYNCS_PER_SECOND, WRITES_PER_SYNC);
    String title = "Waking by volume against waking on each append";
    return new Group("wake", title, columns, List.of(trickle, idle));
  }
}
