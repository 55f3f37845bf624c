package io.ferrylog.internal.format;

import io.ferrylog.error.WalIncompatibleException;
import java.nio.file.Path;
import java.security.SecureRandom;

/**
 * Keeps the file names of different histories apart. A plain copy of a log cannot know that it is
 * one, so every opening goes on at a random higher sequence number.
 */
public final class Sequences {
  /** With jumps of this size, the upper half of the numbers outlasts the LSNs. */
  private static final long NARROWEST_JUMP = 1L << 32;

  /** Until then, a jump is up to a millionth of what is left of the lower half. */
  private static final int SHARE_BITS = 20;

  /** Past this, an epoch could name files that no reader lists. */
  static final long MAX_AT_EPOCH_START = Lsns.MAX - (NARROWEST_JUMP << 8);

  private static final SecureRandom RANDOM = new SecureRandom();

  private Sequences() {}

  /** Returns a number above this one, from which no other history is likely to count. */
  public static long jumpFrom(long sequence) {
    long widest = Math.max(NARROWEST_JUMP, (Lsns.MAX / 2 - sequence) >> SHARE_BITS);
    long leftToUse = (Lsns.MAX - sequence) / 2;
    return sequence + 1 + RANDOM.nextLong(Math.max(1, Math.min(widest, leftToUse)));
  }

  /** Refuses a file whose number leaves an opening no room for the files that it makes. */
  public static void checkRoomAfter(long sequence, Path file) throws WalIncompatibleException {
    if (sequence > MAX_AT_EPOCH_START - (NARROWEST_JUMP << 8)) {
      throw new WalIncompatibleException(
          file
              + " has so high a number that the log could name no more segments. If it is not the log's, move it away");
    }
  }
}
