package io.ferrylog.error;

/** A stream has no entry at an index: it was truncated, or has not been appended. */
public final class IndexUnavailableException extends WalException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates the exception.
   *
   * @param message which entry was asked for, and which the stream has
   */
  public IndexUnavailableException(String message) {
    super(message, null);
  }
}
