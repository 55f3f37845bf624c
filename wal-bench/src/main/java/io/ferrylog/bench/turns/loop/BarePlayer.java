package io.ferrylog.bench.turns.loop;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import com.sun.nio.file.ExtendedOpenOption;
import io.ferrylog.bench.turns.BareMode;
import io.ferrylog.bench.turns.Load;
import io.ferrylog.bench.turns.Load.Kind;
import io.ferrylog.bench.turns.Plan;
import io.ferrylog.bench.turns.Player;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Puts a case's load on a plain file, to show what the machine can do without a log. */
public final class BarePlayer implements Player {
  private final BareMode mode;
  private final Load load;
  private final Plan plan;
  private final byte[] frame;
  private @Nullable FileChannel file;
  private @Nullable Handoff handoff;
  private @Nullable Driver driver;

  public BarePlayer(String mode, Load load, Plan plan) {
    this.mode = BareMode.of(mode);
    this.load = load;
    this.plan = plan;
    frame = Frame.of(Frame.payload(load.recordBytes(plan)));
  }

  @Override
  public boolean needsLog() {
    return driver == null;
  }

  @Override
  public void openLog(Path directory) throws IOException, InterruptedException {
    Path path = directory.resolve("bare");
    long stepBytes = Space.stepBytes(plan.logBytes());
    if (load.kind() == Kind.REPLAY) {
      file = FileChannel.open(path, CREATE_NEW, READ, WRITE);
      Operation replay = new BareReplaying(file, Space.STEPS_UNTIL_GROWN * stepBytes, frame);
      driver = new Workers(1, replay, Frame.perBatch(frame.length), 0, Bound.NONE);
      return;
    }
    file =
        mode.isDirect()
            ? FileChannel.open(path, CREATE_NEW, WRITE, ExtendedOpenOption.DIRECT)
            : FileChannel.open(path, CREATE_NEW, WRITE);
    Operation commit = new BareCommitting(file, mode.isDirect(), stepBytes, frame);
    if (mode.handsOff()) {
      handoff = new Handoff(commit);
      commit = handoff;
    }
    driver =
        load.kind() == Kind.SPARSE
            ? new Sparse(load.perSecond(), commit, 0, Bound.NONE).warmedUp(plan.warmUpNanos())
            : new Workers(1, commit, 1, 0, Bound.NONE);
  }

  @Override
  public Work play() throws IOException, InterruptedException, ExecutionException {
    return requireNonNull(driver, "no file is open").workFor(plan.sliceNanos());
  }

  @Override
  public void closeLog() throws IOException, InterruptedException {
    try (FileChannel closing = file) {
      if (driver != null) {
        driver.stop();
      }
      if (handoff != null) {
        handoff.stop();
      }
    } finally {
      file = null;
      handoff = null;
      driver = null;
    }
  }
}
