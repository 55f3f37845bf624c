package io.ferrylog.internal.frontier;

/**
 * What ordinary appends leave to those that ask for it.
 *
 * @param capBytes of the cap
 * @param diskBytes of the space that is ready on the disk
 */
public record Headroom(long capBytes, long diskBytes) {
  public static final Headroom NONE = new Headroom(0, 0);
}
