package io.ferrylog.bench.result;

import io.ferrylog.bench.contender.Contender;

/** A contender with one choice of settings, written {@code key=value,key=value}. */
public record Entry(Contender contender, String settings) {
  /** The contender with its defaults. */
  public static Entry of(Contender contender) {
    return new Entry(contender, "");
  }

  /** This entry with further settings, which win over its own. */
  public Entry with(String more) {
    String separator = settings.isEmpty() || more.isEmpty() ? "" : ",";
    return new Entry(contender, settings + separator + more);
  }

  public String label() {
    return (contender.label() + " " + settings).strip();
  }
}
