package io.ferrylog.bench.jmh;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Threads that all run the same work, each with a client of its own. */
final class Crew {
  /** What each thread does. */
  interface Work {
    void run(Client client) throws Exception;
  }

  private final List<FutureTask<Void>> tasks = new ArrayList<>();

  /** Starts the threads. */
  Crew(int size, Subject subject, RunningLog running, Work work) {
    Callable<Void> body =
        () -> {
          work.run(Client.of(subject, running));
          return null;
        };
    for (int i = 0; i < size; i++) {
      FutureTask<Void> task = new FutureTask<>(body);
      tasks.add(task);
      Thread thread = new Thread(task, "client-" + i);
      thread.setDaemon(true);
      thread.start();
    }
  }

  /** Waits for all to finish, and throws if any failed. */
  void join() throws ExecutionException, InterruptedException {
    for (FutureTask<Void> task : tasks) {
      task.get();
    }
  }
}
