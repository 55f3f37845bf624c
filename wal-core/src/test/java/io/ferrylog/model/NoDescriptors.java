package io.ferrylog.model;

import io.ferrylog.error.WalFailedException;
import io.ferrylog.internal.disk.SyncNotBegunException;
import io.ferrylog.internal.simulation.Call;
import io.ferrylog.internal.simulation.Interceptor;
import io.ferrylog.internal.simulation.Operation;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A while in which the process can open nothing: from its nth try, for so many tries. */
final class NoDescriptors implements Interceptor {
  private static final Predicate<Call> OPENS =
      Operation.OPEN.or(Operation.LIST).or(Operation.LOCK).or(Operation.SYNC_DIRECTORY);

  private static final class Refusal extends FileSystemException {
    private static final long serialVersionUID = 1;

    Refusal(Path file) {
      super(file.toString(), null, "Too many open files");
    }
  }

  private final Journal journal;
  private final int first;
  private final int count;
  private final AtomicInteger tries = new AtomicInteger();

  NoDescriptors(Journal journal, int first, int count) {
    this.journal = journal;
    this.first = first;
    this.count = count;
  }

  @Override
  public void before(Call call) throws IOException {
    int nth = OPENS.test(call) ? tries.incrementAndGet() : 0;
    if (nth >= first && nth < first + count) {
      journal.count("no descriptor", call);
      Refusal refusal = new Refusal(call.path());
      throw Operation.SYNC_DIRECTORY.test(call)
          ? new SyncNotBegunException(call.path(), refusal)
          : refusal;
    }
  }

  /** It may cost a call. It fails the log only if records that were accepted wait too long. */
  static boolean explains(Throwable thrown) {
    Throwable root = thrown;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    return root instanceof Refusal
        && (!(thrown instanceof WalFailedException)
            || Stream.of(root.getStackTrace()).anyMatch(at -> at.getMethodName().equals("roll")));
  }
}
