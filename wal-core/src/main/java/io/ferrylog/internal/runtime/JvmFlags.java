package io.ferrylog.internal.runtime;

import java.util.ArrayList;
import java.util.List;

/**
 * Checks the flags that an adapter's library needs, before that library is initialised. It would
 * fail with an error that names no flag, and stay broken for the life of the JVM.
 */
public final class JvmFlags {
  private static final Module JAVA_BASE = Object.class.getModule();

  private final Module library;
  private final List<String> missing = new ArrayList<>();

  /** Starts a check for the module that holds a class. */
  public JvmFlags(Class<?> ofLibrary) {
    this.library = ofLibrary.getModule();
  }

  /** Notes that the library uses the public types of a package of {@code java.base}. */
  public JvmFlags exports(String packageName) {
    return need(JAVA_BASE.isExported(packageName, library), "--add-exports", packageName);
  }

  /** Notes that the library reflects into a package of {@code java.base}. */
  public JvmFlags opens(String packageName) {
    return need(JAVA_BASE.isOpen(packageName, library), "--add-opens", packageName);
  }

  private JvmFlags need(boolean granted, String option, String packageName) {
    if (!granted) {
      String target = library.isNamed() ? library.getName() : "ALL-UNNAMED";
      missing.add(option + "=java.base/" + packageName + "=" + target);
    }
    return this;
  }

  /** Throws an {@link IllegalStateException} that names every missing flag, if there is one. */
  public void check(String libraryName) {
    if (!missing.isEmpty()) {
      throw new IllegalStateException(
          libraryName + " needs the JVM to be started with " + String.join(" ", missing));
    }
  }
}
