package io.ferrylog.error;

/**
 * A write or force failed, or an {@link Error} struck where the log cannot go on, and the log has
 * stopped for good. Whether the records that were not yet durable survive is unknown. Close the log
 * and open it again to find out.
 */
public final class WalFailedException extends WalException {
  private static final long serialVersionUID = 1L;

  /**
   * Creates the exception.
   *
   * @param message what failed and what helps
   * @param cause the first failure
   */
  public WalFailedException(String message, Throwable cause) {
    super(message, cause);
  }
}
