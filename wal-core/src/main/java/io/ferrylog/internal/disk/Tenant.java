package io.ferrylog.internal.disk;

import java.io.IOException;

/** An open log, as a disk sees it that can simulate the death of the process. */
public interface Tenant {
  /** Makes it fail and shut down by itself. It does not wait, and runs no application code. */
  void abandon(IOException crash);

  /** Waits for a limited time until its threads have ended. */
  void awaitEnd();
}
