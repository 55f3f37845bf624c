package io.ferrylog.endurance;

import java.io.Closeable;
import java.util.Map;

/** A part of the load, with a directory of its own. */
interface Tenant extends Closeable {
  /** Returns a job for each of its threads, by a name that says what it counts. */
  Map<String, Job> jobs();
}
