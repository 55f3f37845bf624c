package io.ferrylog.crash;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.List;

/** What a process that gets killed needs: threads that never stop, and a pipe to the harness. */
final class Child {
  private static final DataOutputStream HARNESS =
      new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));

  interface Step {
    void take() throws Exception;
  }

  private Child() {}

  static synchronized void report(List<Event> events) throws IOException {
    for (Event event : events) {
      event.write(HARNESS);
    }
    HARNESS.flush();
  }

  /** The first exception ends the process, as does a harness that is no longer there to read. */
  static void repeat(Step step) {
    Runnable loop =
        () -> {
          try {
            while (true) {
              step.take();
            }
          } catch (Throwable e) {
            System.getLogger("workload").log(System.Logger.Level.ERROR, "A step failed", e);
            Runtime.getRuntime().halt(1);
          }
        };
    new Thread(loop).start();
  }
}
