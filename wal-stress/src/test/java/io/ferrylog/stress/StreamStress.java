package io.ferrylog.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.ferrylog.Logs;
import io.ferrylog.stream.WalStream;
import io.ferrylog.stream.WalStreams;
import io.ferrylog.testkit.SimulatedDisk;
import java.nio.ByteBuffer;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Two callers of one stream. */
public final class StreamStress {
  private static final ByteBuffer FIRST = ByteBuffer.wrap(new byte[] {1});
  private static final ByteBuffer SECOND = ByteBuffer.wrap(new byte[] {2});
  private static final WalStreams STREAMS =
      Race.get(
          () -> WalStreams.open(SimulatedDisk.create(1).path("/streams"), Logs.small().build()));

  private StreamStress() {}

  /** It has caught a turn that is taken by a load and a store. */
  @JCStressTest
  @Outcome(
      id = {"1, 2", "2, 1"},
      expect = ACCEPTABLE,
      desc = "One created the stream, and each reads its own entry.")
  @Outcome(expect = FORBIDDEN, desc = "They got one index or two streams, or one of them hung.")
  @State
  public static class NewStreamGetsBothEntries {
    private final Watchdog watchdog = new Watchdog();
    private final StartLine start = new StartLine();
    private long firstIndex;
    private long secondIndex;

    @Actor
    public void first() {
      start.cross();
      firstIndex = Race.get(() -> STREAMS.stream("new").append(FIRST));
    }

    @Actor
    public void second() {
      start.cross();
      secondIndex = Race.get(() -> STREAMS.stream("new").append(SECOND));
    }

    @Arbiter
    public void judge(LL_Result r) {
      r.r1 = outcomeOf(firstIndex, FIRST);
      r.r2 = outcomeOf(secondIndex, SECOND);
      Race.run(() -> STREAMS.delete("new"));
    }

    private String outcomeOf(long index, ByteBuffer entry) {
      boolean isOwn = Race.get(() -> STREAMS.stream("new").read(index)).equals(entry);
      return watchdog.unlessStuck(isOwn ? index : "another's");
    }
  }

  /** It has caught an append that goes on with a stream that was deleted while it waited. */
  @JCStressTest
  @Outcome(id = "2, 1", expect = ACCEPTABLE, desc = "The entry was deleted with the stream.")
  @Outcome(id = "1, 2", expect = ACCEPTABLE, desc = "It is the first of a new stream.")
  @Outcome(expect = FORBIDDEN, desc = "It went into a stream that nobody can find.")
  @State
  public static class DeletionAgainstAppend {
    private final Watchdog watchdog = new Watchdog();
    private final StartLine start = new StartLine();
    private final WalStream stream = STREAMS.stream("doomed");

    public DeletionAgainstAppend() {
      Race.run(() -> stream.append(FIRST));
    }

    @Actor
    public void appender(LL_Result r) {
      start.cross();
      Race.stagger(2);
      r.r1 = Race.get(() -> stream.append(SECOND));
    }

    @Actor
    public void deleter() {
      start.cross();
      Race.run(() -> STREAMS.delete("doomed"));
    }

    @Arbiter
    public void judge(LL_Result r) {
      r.r2 = watchdog.unlessStuck(STREAMS.stream("doomed").nextIndex());
      Race.run(() -> STREAMS.delete("doomed"));
    }
  }
}
