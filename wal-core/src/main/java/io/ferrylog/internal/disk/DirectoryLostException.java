package io.ferrylog.internal.disk;

import java.io.IOException;

/** A directory or a file in it is no longer its writer's. There is no way back. */
public final class DirectoryLostException extends IOException {
  private static final long serialVersionUID = 1L;

  DirectoryLostException(String message) {
    super(message);
  }
}
