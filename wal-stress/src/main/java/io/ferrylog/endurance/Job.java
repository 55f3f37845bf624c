package io.ferrylog.endurance;

import java.util.SplittableRandom;

/** What one thread of the load does again and again. Any exception fails the run. */
@FunctionalInterface
interface Job {
  void step(SplittableRandom random) throws Exception;
}
