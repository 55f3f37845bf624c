package io.ferrylog.bench.turns.loop;

import io.ferrylog.bench.turns.Player.Work;
import java.io.IOException;
import java.util.concurrent.ExecutionException;

/** The threads that load one log. They last from slice to slice, as an application's would. */
interface Driver {
  /** Plays a slice of about this length. */
  Work workFor(long nanos) throws IOException, InterruptedException, ExecutionException;

  /** Tells the threads to end. */
  void stop();
}
