package io.ferrylog.error;

import java.util.Arrays;
import java.util.List;

/**
 * An archive holds several histories that fit the request, as when a restored copy has run beside
 * its original. Nothing is damaged, and no file was changed. The message describes each.
 */
public final class AmbiguousHistoryException extends WalException {
  private static final long serialVersionUID = 1L;

  /** See {@link #histories()}. */
  private final long[] histories;

  /**
   * Creates the exception.
   *
   * @param message what happened and what helps
   * @param histories the id of each history's last epoch
   */
  public AmbiguousHistoryException(String message, List<Long> histories) {
    super(message, null);
    this.histories = histories.stream().mapToLong(Long::longValue).toArray();
  }

  /** {@return the id of each history's last epoch, by which a restore can be told to follow it} */
  public List<Long> histories() {
    return Arrays.stream(histories).boxed().toList();
  }
}
