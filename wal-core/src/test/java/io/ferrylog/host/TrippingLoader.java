package io.ferrylog.host;

import io.ferrylog.Wal;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;

/**
 * Loads the log and its tests afresh, and makes the log call {@link TrippingThread#pass} before
 * each call of its own. Those are the points at which a JVM can run out of stack or heap.
 */
public final class TrippingLoader extends ClassLoader {
  private static final String LOG = locationOf(Wal.class.getName().replace('.', '/') + ".class");

  private TrippingLoader() {
    super(TrippingLoader.class.getClassLoader());
  }

  /** Makes a test's task anew in such a loader, by its public constructor, and runs it. */
  @SuppressWarnings("unchecked")
  public static <T> T call(Class<? extends Callable<T>> task) throws Exception {
    Class<?> tripping = new TrippingLoader().loadClass(task.getName());
    return ((Callable<T>) tripping.getConstructor().newInstance()).call();
  }

  private static String locationOf(String resource) {
    String url = String.valueOf(TrippingLoader.class.getClassLoader().getResource(resource));
    return url.replace(resource, "");
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (!name.startsWith("io.ferrylog.")) {
      return super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    String resource = name.replace('.', '/') + ".class";
    try (InputStream stream = getParent().getResourceAsStream(resource)) {
      if (stream == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] bytes = stream.readAllBytes();
      boolean isDisk = name.contains(".simulation.") || name.contains(".testkit.");
      bytes = locationOf(resource).equals(LOG) && !isDisk ? withTrips(bytes) : bytes;
      return defineClass(name, bytes, 0, bytes.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  private static byte[] withTrips(byte[] original) {
    ClassWriter writer = new ClassWriter(0);
    ClassVisitor visitor =
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            return new Trips(super.visitMethod(access, name, descriptor, signature, exceptions));
          }
        };
    new ClassReader(original).accept(visitor, 0);
    return writer.toByteArray();
  }

  private static final class Trips extends MethodVisitor {
    Trips(MethodVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      // An error on the way into the failure listener cannot be told from one that it throws.
      if (!owner.equals(Type.getInternalName(Consumer.class))) {
        String thread = Type.getInternalName(TrippingThread.class);
        super.visitMethodInsn(Opcodes.INVOKESTATIC, thread, "pass", "()V", false);
      }
      super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    }
  }
}
