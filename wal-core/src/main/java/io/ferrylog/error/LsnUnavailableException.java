package io.ferrylog.error;

/** An LSN was truncated, was lost in a crash before it was durable, or starts no record. */
public final class LsnUnavailableException extends WalException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates the exception.
   *
   * @param message what happened and what helps
   */
  public LsnUnavailableException(String message) {
    super(message, null);
  }
}
