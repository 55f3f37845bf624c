package io.ferrylog.examples.pages;

/**
 * Other transactions have the page, or the headroom. Nothing has changed: roll back and try again.
 */
public final class RefusedException extends Exception {
  private static final long serialVersionUID = 1L;

  RefusedException(String message) {
    super(message);
  }
}
