package io.ferrylog.error;

import org.jspecify.annotations.Nullable;

/**
 * The log has reached its size cap, the disk is full, or the next segment cannot be prepared for
 * now, as when the process is out of descriptors. The record was not appended, nothing that was
 * accepted is lost, and appends work again once space is freed.
 */
public final class WalFullException extends WalException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates the exception.
   *
   * @param message which limit was reached and what helps
   * @param cause the file system's refusal, if there was one
   */
  public WalFullException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
