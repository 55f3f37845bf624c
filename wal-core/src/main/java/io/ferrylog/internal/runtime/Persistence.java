package io.ferrylog.internal.runtime;

import java.io.IOException;
import java.util.concurrent.TimeUnit;

/** Repeats work that must get done although the JVM is out of heap or stack for a while. */
public final class Persistence {
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private Persistence() {}

  /**
   * Runs the work again from its start after each {@link VirtualMachineError}, until it returns or
   * throws something else. The work must keep its progress in fields. For the log's own threads.
   */
  public static void repeatUntilDone(Clock clock, Worker.Body work) throws IOException {
    for (boolean again = false; ; again = true) {
      try {
        if (again) {
          Backoff.sleep(clock, PAUSE_NANOS);
        }
        work.run();
        return;
      } catch (VirtualMachineError e) {
        // Whoever has filled the heap gets the error too, and lets go.
      }
    }
  }
}
