package io.ferrylog.crash;

import io.ferrylog.WalOptions;

/** How the log under test writes. */
enum Io {
  /** It chooses, and the workload gives it reasons to change its mind. */
  AUTO,
  BUFFERED,
  DIRECT;

  WalOptions.Builder options() {
    WalOptions.Builder options = WalOptions.builder();
    return this == AUTO ? options : options.directIo(this == DIRECT);
  }
}
