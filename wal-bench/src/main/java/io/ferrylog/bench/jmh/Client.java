package io.ferrylog.bench.jmh;

import io.ferrylog.bench.log.Log;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One thread's use of the log. It reports its bytes in lumps, so that threads share no counter. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls connect.
public class Client {
  private static final int LUMP_BYTES = 256 << 10;

  private RunningLog running;
  private Log log;
  private byte[] record;
  private int unreportedBytes;

  static Client of(Subject subject, RunningLog running) {
    Client client = new Client();
    client.connect(subject, running);
    return client;
  }

  @Setup
  public void connect(Subject subject, RunningLog running) {
    this.running = running;
    log = running.log;
    record = subject.newRecord();
  }

  void append() throws Exception {
    log.append(record);
    count();
  }

  void commit() throws Exception {
    log.commit(record);
    count();
  }

  void commitAsync(Log.Listener listener) throws Exception {
    log.commitAsync(record, listener);
    count();
  }

  private void count() {
    unreportedBytes += record.length;
    if (unreportedBytes >= LUMP_BYTES) {
      running.grew(unreportedBytes);
      unreportedBytes = 0;
    }
  }
}
