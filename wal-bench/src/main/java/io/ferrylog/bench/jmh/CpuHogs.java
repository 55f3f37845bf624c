package io.ferrylog.bench.jmh;

/** Threads that never sleep, so that whoever wakes must take a core from one. */
final class CpuHogs {
  private CpuHogs() {}

  /** Starts {@code perCore} of them for each core. They end with the process. */
  static void start(int perCore) {
    for (int i = 0; i < perCore * Runtime.getRuntime().availableProcessors(); i++) {
      Thread hog = new Thread(CpuHogs::burn, "hog-" + i);
      hog.setDaemon(true);
      hog.start();
    }
  }

  /** Not {@code onSpinWait}: a hypervisor may take the core away from a loop of pauses. */
  private static void burn() {
    long state = 1;
    while (state != 0) {
      state ^= state << 13;
      state ^= state >>> 7;
      state ^= state << 17;
    }
  }
}
