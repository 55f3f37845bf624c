package io.ferrylog.internal.commit;

import static io.ferrylog.stress.Watchdog.STUCK;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.ferrylog.stress.Race;
import io.ferrylog.stress.StartLine;
import io.ferrylog.stress.Watchdog;
import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/**
 * Commit groups, on the queue and its waiters alone. One actor plays the flusher after it has
 * joined the group, so that two actors give a leader, a follower and a flusher.
 */
public final class GroupStress {
  private static final long END_LSN = 100;
  private static final CommitQueue QUEUE = Parts.queue(Parts.context());

  private GroupStress() {}

  private static Waiter join(StartLine start, Waiter waiter) {
    start.cross();
    QUEUE.add(waiter);
    return waiter;
  }

  private static void releaseGroupOfTwo() {
    for (QUEUE.collect(); QUEUE.waitingThreads() < 2; QUEUE.collect()) {
      Race.giveWay();
    }
    Race.stagger(2);
    QUEUE.release(END_LSN);
  }

  @JCStressTest
  @Outcome(
      id = {"leads, follows", "follows, leads"},
      expect = ACCEPTABLE,
      desc = "The first to arrive leads.")
  @Outcome(id = "leads, leads", expect = FORBIDDEN, desc = "Followers would be woken twice.")
  @Outcome(
      id = "follows, follows",
      expect = FORBIDDEN,
      desc = "The flusher would wake them all, and the disk would wait.")
  @Outcome(expect = FORBIDDEN, desc = "A member was stranded, or returned without being durable.")
  @State
  public static class EveryGroupHasOneLeader {
    private final StartLine start = new StartLine();
    private final Watchdog watchdog = new Watchdog();

    @Actor
    public void committer(LL_Result r) {
      r.r1 = awaitRole(join(start, Waiter.untimed(END_LSN)));
    }

    @Actor
    public void committerAndFlusher(LL_Result r) {
      Waiter waiter = join(start, Waiter.untimed(END_LSN));
      releaseGroupOfTwo();
      r.r2 = awaitRole(waiter);
    }

    private String awaitRole(Waiter waiter) {
      Waiter.Outcome outcome = waiter.await();
      String role = Parts.hasFollowers(waiter) ? "leads" : "follows";
      return watchdog.unlessStuck(outcome == Waiter.Outcome.DURABLE ? role : outcome);
    }
  }

  @JCStressTest
  @Outcome(id = "DURABLE", expect = ACCEPTABLE, desc = "Woken, whoever arrived first.")
  @Outcome(
      id = STUCK,
      expect = FORBIDDEN,
      desc = "A waiter that had timed out and left was to wake the others.")
  @State
  public static class TimeoutStrandsNobody {
    private final StartLine start = new StartLine();
    private final Watchdog watchdog = new Watchdog();

    @Actor
    public void committer(L_Result r) {
      r.r1 = watchdog.unlessStuck(join(start, Waiter.untimed(END_LSN)).await());
    }

    @Actor
    public void impatientAndFlusher() {
      Race.run(() -> join(start, Waiter.timed(END_LSN)).awaitFor(1));
      releaseGroupOfTwo();
    }
  }

  @JCStressTest
  @Outcome(
      id = {"DURABLE, DURABLE", "PENDING, DURABLE"},
      expect = ACCEPTABLE,
      desc = "Released, or timed out first.")
  @Outcome(
      expect = FORBIDDEN,
      desc = "A timed waiter slept through its release, or took the leader's with it.")
  @State
  public static class TimeoutAgainstRelease {
    private final StartLine start = new StartLine();
    private final Watchdog watchdog = new Watchdog();
    private final long timeoutNanos =
        ThreadLocalRandom.current().nextBoolean()
            ? ThreadLocalRandom.current().nextLong(1, 2000)
            : Long.MAX_VALUE;

    @Actor
    public void timed(LL_Result r) {
      Waiter waiter = join(start, Waiter.timed(END_LSN));
      r.r1 = watchdog.unlessStuck(Race.get(() -> waiter.awaitFor(timeoutNanos)));
    }

    @Actor
    public void committerAndFlusher(LL_Result r) {
      Waiter waiter = join(start, Waiter.untimed(END_LSN));
      releaseGroupOfTwo();
      r.r2 = watchdog.unlessStuck(waiter.await());
    }
  }

  @JCStressTest
  @Outcome(id = "FAILED", expect = ACCEPTABLE, desc = "Told, by the flusher or by itself.")
  @Outcome(
      id = "DURABLE",
      expect = FORBIDDEN,
      desc = "A record that was never forced is acknowledged.")
  @Outcome(
      id = STUCK,
      expect = FORBIDDEN,
      desc = "It joined after the flusher's last look, and parks for ever.")
  @State
  public static class FailureAgainstParkingWaiter {
    private final StartLine start = new StartLine();
    private final Watchdog watchdog = new Watchdog();
    private final CommitQueue queue = Parts.queue(Parts.context());

    @Actor
    public void committer(L_Result r) {
      Waiter waiter = Waiter.untimed(END_LSN);
      start.cross();
      queue.add(waiter);
      r.r1 = watchdog.unlessStuck(waiter.await());
    }

    /** Closing the queue is a failed flusher's last act. */
    @Actor
    public void flusher() {
      start.cross();
      queue.close();
    }
  }
}
