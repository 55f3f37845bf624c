package io.ferrylog.error;

/** A record or batch is over a size limit. It was not appended, and the log works on. */
public final class RecordTooLargeException extends WalException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates the exception.
   *
   * @param message what happened and what helps
   */
  public RecordTooLargeException(String message) {
    super(message, null);
  }
}
