package io.ferrylog.error;

/** Another writer, in this process or another, has the directory. No file was changed. */
public final class WalLockedException extends WalException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates the exception.
   *
   * @param message what happened and what helps
   */
  public WalLockedException(String message) {
    super(message, null);
  }
}
