package io.ferrylog.bench.turns;

import java.math.BigDecimal;
import picocli.CommandLine.Option;

/** The sizes and times that all variants and cases have in common. */
public final class Plan {
  @Option(
      names = "--record-bytes",
      paramLabel = "N",
      description = "Payload of each record: 1 to 1048576 (${DEFAULT-VALUE}).")
  int recordBytes = 128;

  @Option(
      names = "--in-flight",
      paramLabel = "N",
      description = "Window of pipelined commits: 1 to 1048576 (${DEFAULT-VALUE}).")
  int inFlight = 4096;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Measured slices of each variant: 1 to 1000 (${DEFAULT-VALUE}).")
  int rounds = 9;

  @Option(
      names = "--slice",
      paramLabel = "SECONDS",
      description = "Length of a slice: 0.01 to 10 (${DEFAULT-VALUE}).")
  double sliceSeconds = 0.35;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description = "Warm-up of each variant in each case: 0 to 600 (${DEFAULT-VALUE}).")
  double warmUpSeconds = 2;

  @Option(
      names = "--log-mib",
      paramLabel = "N",
      description = "The most that a variant's log retains: 16 to 65536 (${DEFAULT-VALUE}).")
  int logMebibytes = 2048;

  @Option(
      names = "--hogs",
      paramLabel = "N",
      description = "Threads that spin during each slice: 0 to 256 (${DEFAULT-VALUE}).")
  int hogs;

  /** Throws if an option is outside its limits. */
  void check() {
    requireWithin("--record-bytes", recordBytes, 1, 1 << 20);
    requireWithin("--in-flight", inFlight, 1, 1 << 20);
    requireWithin("--rounds", rounds, 1, 1000);
    requireWithin("--slice", sliceSeconds, 0.01, 10);
    requireWithin("--warm-up", warmUpSeconds, 0, 600);
    requireWithin("--log-mib", logMebibytes, 16, 65_536);
    requireWithin("--hogs", hogs, 0, 256);
  }

  private static void requireWithin(String option, double value, double least, double most) {
    if (!(value >= least && value <= most)) {
      throw new IllegalArgumentException(
          option + " must be from " + plain(least) + " to " + plain(most));
    }
  }

  private static String plain(double value) {
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }

  public int inFlight() {
    return inFlight;
  }

  public long logBytes() {
    return (long) logMebibytes << 20;
  }

  public long sliceNanos() {
    return Math.round(sliceSeconds * 1e9);
  }

  public long warmUpNanos() {
    return Math.round(warmUpSeconds * 1e9);
  }

  int warmUpRounds() {
    return (int) Math.ceil(warmUpSeconds / sliceSeconds);
  }
}
