package io.ferrylog.bench.turns.loop;

import java.io.IOException;

/** What one thread does again and again. Between two batches the thread looks at the clock. */
interface Operation {
  /** Does the operation {@code count} times. */
  void repeat(int count) throws IOException, InterruptedException;

  /** Waits for the operations that are still under way at the end of a slice. */
  default void drain() throws IOException, InterruptedException {}
}
