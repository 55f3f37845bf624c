package io.ferrylog.internal.runtime;

/** The JDK's modules that a trimmed runtime may lack, and that the log can do without. */
public final class OptionalModules {
  /** Without it there are no events. */
  static final boolean HAS_FLIGHT_RECORDER = isPresent("jdk.jfr");

  /** Without it there is no direct I/O, and before JDK 22 the collector releases mappings. */
  public static final boolean HAS_UNSUPPORTED = isPresent("jdk.unsupported");

  private OptionalModules() {}

  private static boolean isPresent(String name) {
    return ModuleLayer.boot().findModule(name).isPresent();
  }
}
