package io.ferrylog.bench.contender;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ferrylog.bench.log.Log;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HandOffTest {
  @Test
  void commitRunsOnAnotherThreadAndItsOutcomeComesBack() throws Exception {
    Witness witness = new Witness();
    Log log = new HandOff(witness);
    try {
      for (int i = 1; i <= 100; i++) {
        log.commit(new byte[1]);
        assertThat(witness.committers).hasSize(i).doesNotContain(Thread.currentThread());
      }
      assertThatThrownBy(() -> log.commit(new byte[0])).hasRootCauseMessage("empty");
    } finally {
      log.close();
    }
  }

  private static final class Witness implements Log {
    final List<Thread> committers = new ArrayList<>();

    @Override
    public void commit(byte[] record) throws IOException {
      if (record.length == 0) {
        throw new IOException("empty");
      }
      committers.add(Thread.currentThread());
    }

    @Override
    public void append(byte[] record) {}

    @Override
    public void drain() {}

    @Override
    public void discardOld() {}

    @Override
    public void close() {}
  }
}
