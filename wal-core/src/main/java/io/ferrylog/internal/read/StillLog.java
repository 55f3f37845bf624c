package io.ferrylog.internal.read;

import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.packing.Packer;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Segment files that nobody is changing, up to an LSN. */
public record StillLog(LogDirectory directory, ByteSource source, Chain chain, long endLsn)
    implements ReadableLog {
  @Override
  public void read(Chain current, long lsn, ByteBuffer target) throws IOException {
    source.read(current, lsn, target);
  }

  @Override
  public Packer packer() {
    throw new UnsupportedOperationException("This log's frames are only verified");
  }

  @Override
  public void checkUsable() {}

  @Override
  public void awaitChange(long seenEndLsn, long timeoutNanos) {
    throw new UnsupportedOperationException("This log does not grow");
  }
}
