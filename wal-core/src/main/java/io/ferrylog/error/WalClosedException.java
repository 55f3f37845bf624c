package io.ferrylog.error;

/** The log is closed. A record that gets this exception was not appended. */
public final class WalClosedException extends WalException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates the exception.
   *
   * @param message what happened and what helps
   */
  public WalClosedException(String message) {
    super(message, null);
  }
}
