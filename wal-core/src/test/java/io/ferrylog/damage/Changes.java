package io.ferrylog.damage;

import static io.ferrylog.internal.simulation.Operation.DELETE;
import static io.ferrylog.internal.simulation.Operation.MAP;
import static io.ferrylog.internal.simulation.Operation.RENAME;
import static io.ferrylog.internal.simulation.Operation.TRUNCATE;
import static io.ferrylog.internal.simulation.Operation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ferrylog.Logs;
import io.ferrylog.internal.simulation.Call;
import io.ferrylog.internal.simulation.Interceptor;
import io.ferrylog.internal.simulation.MemoryDisk;
import io.ferrylog.internal.simulation.Operation;
import io.ferrylog.internal.simulation.StoredFiles;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** Notes the calls that can change a file. Cheaper than comparing all bytes. */
record Changes(List<Call> calls) implements Interceptor {
  private static final Set<Operation> CHANGING = Set.of(WRITE, TRUNCATE, MAP, RENAME, DELETE);

  Changes() {
    this(new CopyOnWriteArrayList<>());
  }

  @Override
  public void before(Call call) {
    if (CHANGING.contains(call.operation())) {
      calls.add(call);
    }
  }

  /** Returns why a log does not open, having checked that trying changed no file. */
  static <T extends Throwable> T refusal(MemoryDisk disk, Class<T> type) {
    Map<Path, ByteBuffer> before = StoredFiles.of(disk).snapshot();
    T refusal = assertThrows(type, () -> Logs.open(disk).close());
    assertThat(StoredFiles.of(disk).snapshot()).isEqualTo(before);
    return refusal;
  }
}
