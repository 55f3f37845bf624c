package io.ferrylog.bench.baseline;

import java.io.IOException;

/** How committers share forces. */
interface CommitProtocol {
  /** Returns once the log is durable up to {@code end}. */
  void awaitDurable(long end) throws IOException;
}
