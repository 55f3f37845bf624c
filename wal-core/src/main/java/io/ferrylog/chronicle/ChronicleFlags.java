package io.ferrylog.chronicle;

import io.ferrylog.internal.runtime.JvmFlags;
import net.openhft.chronicle.core.Jvm;

/** What Chronicle Bytes needs of the JVM. */
final class ChronicleFlags {
  private ChronicleFlags() {}

  static void check() {
    new JvmFlags(Jvm.class)
        .opens("java.lang.reflect")
        .exports("sun.nio.ch")
        .check("Chronicle Bytes");
  }
}
