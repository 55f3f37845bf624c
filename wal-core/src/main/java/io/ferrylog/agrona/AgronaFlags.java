package io.ferrylog.agrona;

import io.ferrylog.internal.runtime.JvmFlags;
import org.agrona.DirectBuffer;

/** What Agrona's buffers need of the JVM. */
final class AgronaFlags {
  private AgronaFlags() {}

  static void check() {
    new JvmFlags(DirectBuffer.class).exports("jdk.internal.misc").check("Agrona");
  }
}
