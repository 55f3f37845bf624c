package io.ferrylog.internal.disk;

import java.io.IOException;
import java.nio.file.Path;

/**
 * A directory could not be opened for a sync, as when the process is out of descriptors. Nothing
 * was asked of the disk, so unlike a sync that failed, this one may be tried again.
 */
public final class SyncNotBegunException extends IOException {
  private static final long serialVersionUID = 1L;

  public SyncNotBegunException(Path directory, Throwable cause) {
    super("Cannot open " + directory + " to sync it (" + cause.getMessage() + ")", cause);
  }
}
