package io.ferrylog.bench.baseline;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Where the baseline's bytes go. One thread may write while another forces. */
interface Storage extends Closeable {
  /** Adds all remaining bytes to the end. */
  void write(ByteBuffer bytes) throws IOException;

  /** Makes durable what was written before the call. */
  void force() throws IOException;

  /** Lets the space of what is durable be used again. */
  void discardDurable();
}
