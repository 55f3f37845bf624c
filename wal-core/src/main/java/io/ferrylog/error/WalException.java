package io.ferrylog.error;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The base of the log's checked exceptions. Each subclass says what became of the record. */
public abstract class WalException extends IOException {
  private static final long serialVersionUID = 1L;

  WalException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
