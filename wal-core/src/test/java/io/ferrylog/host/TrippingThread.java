package io.ferrylog.host;

import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A thread on which a chosen call inside the log throws an {@link Error} in place of being made. It
 * works on classes from a {@link TrippingLoader}, which ask {@link #pass} before each call.
 */
public final class TrippingThread extends Thread {
  /** What happens to one thread: after so many calls, so many in a row fail. */
  public record Trip(long calls, int inARow, boolean outOfStack, Consumer<Error> witness) {}

  private Trip trip;
  private long callsLeft;

  public TrippingThread(Runnable body, Trip trip) {
    super(body);
    setDaemon(true);
    plan(trip);
  }

  /** Replaces the plan. With null, nothing is thrown. For this thread, or before its start. */
  public void plan(Trip next) {
    trip = next;
    callsLeft = next == null ? 0 : next.calls;
  }

  public static void pass() {
    if (Thread.currentThread() instanceof TrippingThread thread
        && thread.trip != null
        && --thread.callsLeft < 0) {
      thread.fall();
    }
  }

  private void fall() {
    Trip falling = trip;
    if (callsLeft <= -falling.inARow) {
      trip = null;
    }
    Error error = falling.outOfStack ? new Injected.NoStack() : new Injected.NoHeap();
    if (Stream.of(error.getStackTrace()).noneMatch(TrippingThread::isSpared)) {
      falling.witness.accept(error);
      throw error;
    }
  }

  /**
   * An error in an initializer would break the class for all trials; tests in JVMs of their own see
   * to those. One under the simulated disk would leave half a system call done, as no kernel does.
   */
  private static boolean isSpared(StackTraceElement frame) {
    return frame.getMethodName().equals("<clinit>")
        || frame.getClassName().contains(".simulation.");
  }
}
