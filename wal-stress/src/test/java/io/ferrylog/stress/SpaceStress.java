package io.ferrylog.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.error.WalFullException;
import io.ferrylog.internal.simulation.MemoryDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** Two callers who want the same room, or the same update of the control file. */
public final class SpaceStress {
  private SpaceStress() {}

  /** It has caught an atomic add in place of the compare-and-set near the limit. */
  @JCStressTest
  @Outcome(id = "1", expect = ACCEPTABLE, desc = "The room went to one of them.")
  @Outcome(id = "2", expect = FORBIDDEN, desc = "An ordinary append took the headroom.")
  @Outcome(expect = FORBIDDEN, desc = "There was room, and nobody got it.")
  @State
  public static class OnlyOneGetsTheLastRoom {
    private static final ByteBuffer RECORD = ByteBuffer.allocate(3000);
    private static final Wal WAL =
        Race.get(
            () -> Logs.open(new MemoryDisk(), Logs.small().maxLogBytes(8192).headroomBytes(4096)));

    private final StartLine start = new StartLine();
    private final AtomicInteger accepted = new AtomicInteger();

    @Actor
    public void first() {
      append();
    }

    @Actor
    public void second() {
      append();
    }

    private void append() {
      start.cross();
      try {
        WAL.append(RECORD);
        accepted.incrementAndGet();
      } catch (WalFullException e) {
        // The other one was sooner.
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Arbiter
    public void judge(L_Result r) {
      r.r1 = accepted.get();
      Race.run(() -> WAL.truncateBefore(WAL.nextLsn()));
    }
  }

  /** It has caught a shared update that starts each change from the stored state. */
  @JCStressTest
  @Outcome(id = "moved, moved", expect = ACCEPTABLE, desc = "Both are stored on return.")
  @Outcome(expect = FORBIDDEN, desc = "One hold undid the other, or its caller hung.")
  @State
  public static class HoldsKeepEachOther {
    private static final Wal WAL = Race.get(() -> Logs.open(new MemoryDisk()));

    private final Watchdog watchdog = new Watchdog();
    private final StartLine start = new StartLine();
    private final long lsn = Race.get(() -> WAL.commit(new byte[24]));

    @Actor
    public void first() {
      start.cross();
      Race.run(() -> WAL.hold("first", lsn));
    }

    @Actor
    public void second() {
      start.cross();
      Race.run(() -> WAL.hold("second", lsn));
    }

    @Arbiter
    public void judge(LL_Result r) {
      r.r1 = outcomeOf("first");
      r.r2 = outcomeOf("second");
      Race.run(() -> WAL.truncateBefore(lsn));
    }

    private String outcomeOf(String name) {
      return watchdog.unlessStuck(WAL.holds().getOrDefault(name, 0L) == lsn ? "moved" : "undone");
    }
  }
}
