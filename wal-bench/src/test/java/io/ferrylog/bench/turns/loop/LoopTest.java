package io.ferrylog.bench.turns.loop;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.bench.turns.CpuMeter;
import io.ferrylog.bench.turns.Player.Work;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoopTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(ints = {128, 4088, 5000})
  void bareCommitsLeaveTheirFramesEndToEndAndZerosAfter(int recordBytes) throws Exception {
    byte[] frame = Frame.of(Frame.payload(recordBytes));
    ByteBuffer expected = ByteBuffer.allocate(256 << 10);
    try (FileChannel file = newFile()) {
      BareCommitting bare = new BareCommitting(file, false, expected.capacity(), frame);
      for (int i = 0; i < 35; i++) {
        bare.repeat(1);
        expected.put(frame);
      }
    }

    assertThat(Files.readAllBytes(directory.resolve("bare"))).isEqualTo(expected.array());
  }

  @Test
  void aBareReplayStartsOverAndFindsADamagedRecord() throws Exception {
    byte[] frame = Frame.of(Frame.payload(128));
    try (FileChannel file = newFile()) {
      BareReplaying bare = new BareReplaying(file, 1 << 20, frame);
      int records = (int) (file.size() / frame.length);
      bare.repeat(2 * records);
      file.write(ByteBuffer.wrap(new byte[] {(byte) ~frame[frame.length - 1]}), file.size() - 1);
      bare.repeat(records - 1);

      assertThatThrownBy(() -> bare.repeat(1)).hasMessageContaining("a damaged record");
    }
  }

  @Test
  void aHandoffWorksOnAnotherThreadAndPassesOnAFailure() throws Exception {
    List<Thread> workers = new CopyOnWriteArrayList<>();
    IOException failure = new IOException("the fourth fails");
    Handoff handoff =
        new Handoff(
            count -> {
              if (workers.size() == 3) {
                throw failure;
              }
              workers.add(Thread.currentThread());
            });
    try {
      handoff.repeat(3);

      assertThat(workers).hasSize(3).doesNotContain(Thread.currentThread());
      assertThatThrownBy(() -> handoff.repeat(1)).hasCause(failure);
    } finally {
      handoff.stop();
    }
  }

  @Test
  void sparseCommitsComeFromOneThreadAndAreNotCountedAsPacing() throws Exception {
    List<Thread> callers = new CopyOnWriteArrayList<>();
    AtomicLong commitCpuNanos = new AtomicLong();
    Operation commit =
        count -> {
          long start = CpuMeter.callerNanos();
          callers.add(Thread.currentThread());
          commitCpuNanos.addAndGet(CpuMeter.callerNanos() - start);
        };
    Sparse sparse = new Sparse(1000, commit, 0, Bound.NONE);
    try {
      Work work = sparse.workFor(20_000_000);
      long threadCpuNanos =
          ManagementFactory.getThreadMXBean().getThreadCpuTime(callers.get(0).getId());

      assertThat(work.operations()).isBetween(1L, 20L).isEqualTo(callers.size());
      assertThat(callers).containsOnly(callers.get(0));
      assertThat(work.pacingCpuNanos()).isBetween(1L, threadCpuNanos - commitCpuNanos.get());
    } finally {
      sparse.stop();
    }
  }

  private FileChannel newFile() throws IOException {
    return FileChannel.open(directory.resolve("bare"), CREATE_NEW, READ, WRITE);
  }
}
