package io.ferrylog.internal.disk;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The file system has no space, or the quota is used up. */
public final class DiskFullException extends IOException {
  private static final long serialVersionUID = 1L;

  public DiskFullException(Path file, @Nullable Throwable cause) {
    super("No space left on the disk for " + file, cause);
  }
}
