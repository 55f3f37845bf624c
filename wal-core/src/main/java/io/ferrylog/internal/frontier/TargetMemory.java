package io.ferrylog.internal.frontier;

import java.nio.ByteBuffer;

/** Where the slots of one log get the memory of their {@link EncoderTargets}. For any thread. */
final class TargetMemory {
  /** Stays set, since each try at the JVM's limit would hold up all commits for half a second. */
  private volatile boolean directHasRunOut;

  ByteBuffer allocate(int bytes, boolean wantsDirect) {
    if (wantsDirect && !directHasRunOut) {
      try {
        return ByteBuffer.allocateDirect(bytes);
      } catch (OutOfMemoryError e) {
        directHasRunOut = true;
      }
    }
    return ByteBuffer.allocate(bytes);
  }
}
