package io.ferrylog.bench.turns;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/**
 * Gives a variant classes of its own, so that the JIT profiles and compiles it by itself.
 *
 * <ul>
 *   <li>The JDK and this package are shared.
 *   <li>wal-core comes from the variant's build alone. Were a missing class taken from the class
 *       path, a mixture of two builds would be measured.
 *   <li>The rest, such as the measuring loop and JCTools, is copied from the class path unless the
 *       build holds it.
 * </ul>
 */
final class VariantLoader extends URLClassLoader {
  static final String WAL = "io.ferrylog.Wal";
  private static final String LOOP = "io.ferrylog.bench.turns.loop.";
  private static final ClassLoader CLASS_PATH = VariantLoader.class.getClassLoader();

  private final Variant variant;

  VariantLoader(Variant variant) throws IOException {
    super(variant.build(), urls(variant.classes()), getPlatformClassLoader());
    this.variant = variant;
  }

  static boolean isBuild(Path classes) throws IOException {
    try (URLClassLoader loader = new URLClassLoader(urls(classes))) {
      return loader.findResource(fileOf(WAL)) != null;
    }
  }

  /** Makes a player, which has no log yet. Throws if the build refuses the variant's settings. */
  Player newPlayer(Load load, Plan plan) {
    try {
      return loadClass(LOOP + (variant.isBare() ? "BarePlayer" : "WalPlayer"))
          .asSubclass(Player.class)
          .getConstructor(String.class, Load.class, Plan.class)
          .newInstance(variant.settings(), load, plan);
    } catch (ReflectiveOperationException | LinkageError e) {
      Throwable cause = e instanceof InvocationTargetException call ? call.getTargetException() : e;
      String reason =
          cause instanceof IllegalArgumentException ? cause.getMessage() : "cannot load: " + cause;
      throw new IllegalArgumentException(variant.label() + ": " + reason, e);
    }
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    if (name.startsWith(Player.class.getPackageName() + ".")
        && name.lastIndexOf('.') == Player.class.getPackageName().length()) {
      return CLASS_PATH.loadClass(name);
    }
    boolean isCore = name.startsWith("io.ferrylog.") && !name.startsWith("io.ferrylog.bench.");
    return isCore || findResource(fileOf(name)) != null ? super.findClass(name) : copy(name);
  }

  private Class<?> copy(String name) throws ClassNotFoundException {
    try (InputStream in = CLASS_PATH.getResourceAsStream(fileOf(name))) {
      if (in == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] bytes = in.readAllBytes();
      return defineClass(name, bytes, 0, bytes.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  private static URL[] urls(Path classes) throws IOException {
    return new URL[] {classes.toUri().toURL()};
  }

  private static String fileOf(String className) {
    return className.replace('.', '/') + ".class";
  }
}
