package io.ferrylog.bench.jmh;

import io.ferrylog.bench.log.Chore;
import io.ferrylog.bench.log.Log;
import io.ferrylog.bench.log.Usage;
import java.util.concurrent.atomic.AtomicLong;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/**
 * The log of a trial, with the thread that discards its old files as a database would. Both end
 * with the process, since JMH would count a tear-down in the last iteration.
 */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH calls open.
public class RunningLog {
  private static final long MAX_GROWTH_BYTES = 16L << 30;
  private static final int REHEARSAL_BYTES = 32 << 20;
  private static final int AGEING_RECORD_BYTES = 32 << 10;

  /** Whether old files are discarded, and have been since before the trial. If not, it grows. */
  @Param("true")
  public boolean recycling;

  /** Whether the workload only appends, so that the log must sync by itself. */
  @Param("false")
  public boolean async;

  /** How many threads for each core compete with the log. */
  @Param("0")
  public int hogsPerCore;

  Log log;

  private Chore discarder;
  private final AtomicLong bytes = new AtomicLong();

  @Setup
  public void open(Subject subject) throws Exception {
    Usage usage = new Usage(subject.directory(), recycling, async);
    log = subject.contender().open(usage, subject.settings());
    if (recycling) {
      age(subject.contender().segmentsUntilReuse());
    }
    if (async) {
      rehearse(subject.newRecord());
      FiguresProfiler.chargeForDraining(log);
    } else {
      // Some logs finish opening in the background, which should not use up the warm-up.
      log.commit(subject.newRecord());
    }
    discarder = new Chore("discarder", Chore.NEVER, log::discardOld);
    subject.slowDownDisk();
    CpuHogs.start(hogsPerCore);
  }

  private void age(int segments) throws Exception {
    byte[] record = Subject.noise(AGEING_RECORD_BYTES);
    for (int segment = 0; segment < segments; segment++) {
      for (int size = 0; size < Log.SEGMENT_BYTES; size += record.length) {
        log.append(record);
      }
      log.commit(record);
      log.discardOld();
    }
  }

  /** Lets the compiler work before many threads crowd it out, which helps long code paths most. */
  private void rehearse(byte[] record) throws Exception {
    for (int size = 0; size < REHEARSAL_BYTES; size += record.length) {
      log.append(record);
    }
  }

  /** Notes that the log has grown, and has old files discarded once for each segment's worth. */
  void grew(long newBytes) {
    long total = bytes.addAndGet(newBytes);
    if (!recycling && total > MAX_GROWTH_BYTES) {
      throw new IllegalStateException("a growing log passed 16 GiB; lower --seconds");
    }
    if (recycling && total / Log.SEGMENT_BYTES != (total - newBytes) / Log.SEGMENT_BYTES) {
      discarder.request();
    }
  }
}
