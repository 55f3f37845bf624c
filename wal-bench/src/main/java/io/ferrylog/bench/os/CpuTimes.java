package io.ferrylog.bench.os;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * What the machine's cores have done since boot, in clock ticks.
 *
 * <p>Only time in user mode tells of other programs. The kernel's own threads write back the pages
 * of the log under test, and no counter says for whom they worked.
 *
 * @param all every tick of every core, idle ones too
 * @param user the ticks of all programs in user mode
 * @param stolen the ticks for which the host of a virtual machine kept a core from it
 * @param ours the ticks in user mode of this process, and of its children that have ended
 */
public record CpuTimes(long all, long user, long stolen, long ours) {
  // Fields of the first line of /proc/stat. Those after steal are parts of user and nice.
  private static final int USER = 1;
  private static final int NICE = 2;
  private static final int STEAL = 8;

  // Fields of /proc/self/stat, counted from the one after the command's name.
  private static final int OWN_USER = 11;
  private static final int CHILDREN_USER = 13;

  public static CpuTimes read() throws IOException {
    return parse(
        Files.readAllLines(Path.of("/proc/stat")).get(0),
        Files.readString(Path.of("/proc/self/stat")));
  }

  static CpuTimes parse(String machineLine, String processLine) {
    String[] machine = machineLine.split("\\s+", -1);
    String[] process = processLine.substring(processLine.lastIndexOf(')') + 2).split(" ", -1);
    long all = 0;
    for (int field = USER; field <= STEAL; field++) {
      all += Long.parseLong(machine[field]);
    }
    return new CpuTimes(
        all,
        Long.parseLong(machine[USER]) + Long.parseLong(machine[NICE]),
        Long.parseLong(machine[STEAL]),
        Long.parseLong(process[OWN_USER]) + Long.parseLong(process[CHILDREN_USER]));
  }

  /** The percentage of all cores' time since {@code earlier} that other programs had. */
  public double othersPercentSince(CpuTimes earlier) {
    // The machine's ticks are samples, so they can fall short of this process's.
    return percentSince(earlier, Math.max(0, (user - earlier.user) - (ours - earlier.ours)));
  }

  /** The percentage of all cores' time since {@code earlier} that the host kept. */
  public double stolenPercentSince(CpuTimes earlier) {
    return percentSince(earlier, stolen - earlier.stolen);
  }

  private double percentSince(CpuTimes earlier, long ticks) {
    return 100.0 * ticks / Math.max(1, all - earlier.all);
  }
}
