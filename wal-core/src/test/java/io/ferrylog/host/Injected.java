package io.ferrylog.host;

/** Marks what a test has thrown on purpose, in the place of the JVM or of the application. */
public interface Injected {
  /** Returns whether this, or any of its causes, was thrown on purpose. */
  static boolean explains(Throwable thrown) {
    return thrown != null && (thrown instanceof Injected || explains(thrown.getCause()));
  }

  /** A full heap. */
  final class NoHeap extends OutOfMemoryError implements Injected {
    private static final long serialVersionUID = 1;
  }

  /** A full stack. */
  final class NoStack extends StackOverflowError implements Injected {
    private static final long serialVersionUID = 1;
  }

  /** A bug in the application's code. */
  final class Bug extends RuntimeException implements Injected {
    private static final long serialVersionUID = 1;
  }
}
