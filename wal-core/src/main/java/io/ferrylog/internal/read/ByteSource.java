package io.ferrylog.internal.read;

import io.ferrylog.internal.directory.Chain;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Where a reader gets the log's bytes from. */
@FunctionalInterface
public interface ByteSource {
  /** Fills the target with unverified bytes from an LSN on, and stops early where they end. */
  void read(Chain chain, long lsn, ByteBuffer target) throws IOException;
}
