package io.ferrylog.examples.raftkv.store;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A node's answer to a {@link Request}: why it refused, or else the results. */
final class Reply implements Serializable {
  private static final long serialVersionUID = 1;

  final @Nullable String refusal;
  final String[] results;

  private Reply(@Nullable String refusal, String... results) {
    this.refusal = refusal;
    this.results = results;
  }

  static Reply of(String... results) {
    return new Reply(null, results);
  }

  static Reply refused(String reason) {
    return new Reply(reason);
  }
}
