package io.ferrylog.crash;

import java.util.Locale;

/** The log did not do what it promises. Any other exception may be the harness's own trouble. */
final class BrokenPromise extends RuntimeException {
  private static final long serialVersionUID = 1L;

  BrokenPromise(String message) {
    super(message);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Not worth a dependency.
  static void unless(boolean kept, String format, Object... arguments) {
    if (!kept) {
      throw new BrokenPromise(String.format(Locale.ROOT, format, arguments));
    }
  }
}
