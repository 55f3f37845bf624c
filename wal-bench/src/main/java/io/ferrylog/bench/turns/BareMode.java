package io.ferrylog.bench.turns;

import java.util.Arrays;
import java.util.Locale;

/** How a bare variant, which has a file and no log, writes and forces. */
public enum BareMode {
  BUFFERED,
  DIRECT,
  HANDOFF,
  HANDOFF_DIRECT;

  /** Throws if no mode is written {@code word}. */
  public static BareMode of(String word) {
    for (BareMode mode : values()) {
      if (mode.word().equals(word)) {
        return mode;
      }
    }
    throw new IllegalArgumentException(
        "--bare takes one of %s, not %s"
            .formatted(Arrays.stream(values()).map(BareMode::word).toList(), word));
  }

  /** Whether writes go past the page cache. */
  public boolean isDirect() {
    return this == DIRECT || this == HANDOFF_DIRECT;
  }

  /** Whether another thread than the caller writes and forces. */
  public boolean handsOff() {
    return this == HANDOFF || this == HANDOFF_DIRECT;
  }

  private String word() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
