package io.ferrylog.internal.recovery;

import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.ControlImage;
import io.ferrylog.internal.format.ControlState;
import io.ferrylog.internal.format.ControlState.Claims;
import io.ferrylog.internal.format.ControlState.Epoch;
import io.ferrylog.internal.format.ControlState.Start;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.read.ForwardCursor;
import io.ferrylog.internal.read.ObservedLog;
import io.ferrylog.internal.segment.Chain;
import io.ferrylog.internal.segment.ControlFile;
import io.ferrylog.internal.segment.LogDirectory;
import io.ferrylog.internal.segment.SegmentFile;
import io.ferrylog.internal.segment.SegmentReader;
import io.ferrylog.internal.segment.Survey;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a damaged log back to its valid prefix. Nothing is deleted: each file that it would change
 * or drop goes to a folder in the log's directory first. After a crash it can be run again.
 */
public final class Salvage {
  private static final int COPY_BYTES = 256 << 10;

  /**
   * What salvage does to a log.
   *
   * @param damage the first damage found, or null for a healthy log, which is left alone
   * @param formerEndLsn how far the log was known to be durable, or 0 without a control file
   * @param setAside the files that go to the folder, by their names in the log's directory
   */
  public record Plan(
      @Nullable String damage,
      long firstLsn,
      long endLsn,
      long formerEndLsn,
      List<Path> setAside) {}

  private final LogDirectory directory;
  private final NavigableMap<Long, SegmentFile> files;
  private final @Nullable ControlImage control;

  private Salvage(LogDirectory directory) throws IOException {
    directory.checkHoldsLog();
    this.directory = directory;
    this.files = SegmentFile.readAll(directory);
    this.control = readControl(directory);
  }

  /** Says what {@link #run} would do, without a lock and without changing anything. */
  public static Plan preview(LogDirectory directory) throws IOException {
    try {
      return checkHealth(directory);
    } catch (WalCorruptedException damage) {
      Salvage salvage = new Salvage(directory);
      return salvage.plan(damage, salvage.validPrefix());
    }
  }

  /** Salvages the log, and returns what it did, with the set-aside files at their new paths. */
  public static Plan run(LogDirectory directory) throws IOException {
    directory.checkHoldsLog();
    try (Closeable lock = directory.createAndLock()) {
      try {
        return checkHealth(directory);
      } catch (WalCorruptedException damage) {
        return new Salvage(directory).repair(damage);
      }
    }
  }

  private static Plan checkHealth(LogDirectory directory) throws IOException {
    try (ObservedLog log = new ObservedLog(directory)) {
      long firstLsn = log.chain().firstLsn();
      ForwardCursor.verify(log, firstLsn);
      return new Plan(null, firstLsn, log.endLsn(), log.endLsn(), List.of());
    }
  }

  private static @Nullable ControlImage readControl(LogDirectory directory) throws IOException {
    try {
      return ControlFile.read(directory);
    } catch (WalCorruptedException e) {
      return null;
    }
  }

  private ClosedLog validPrefix() throws IOException {
    List<SegmentHeader> headers =
        files.values().stream().map(SegmentFile::header).filter(Objects::nonNull).toList();
    ControlState state = control != null ? control.state() : guessState(headers);
    Survey.checkAllBelongTo(state.logId(), directory, files);
    Chain chain = new Chain(followForward(headers, state), state.start().firstLsn());
    long endLsn = chain.startLsn();
    if (!chain.segments().isEmpty() && chain.indexOf(chain.firstLsn()) >= 0) {
      try (SegmentReader segments = new SegmentReader(directory);
          FrameWalk walk = new FrameWalk(segments::read, chain.firstLsn())) {
        walk.advanceToEnd(chain);
        endLsn = walk.batchEndLsn();
      }
    }
    long reachedLsn =
        headers.stream()
            .mapToLong(SegmentHeader::fullLsn)
            .reduce(Math.max(endLsn, markLsn()), Math::max);
    // Above every name that the archive may have, too.
    long lastSequence = Math.max(state.epoch().sequence(), state.start().archivedSequence());
    lastSequence = Math.max(lastSequence, files.isEmpty() ? 0 : files.lastKey());
    return new ClosedLog(chain, endLsn, state, lastSequence, reachedLsn);
  }

  private long markLsn() {
    return control == null ? 0 : control.markLsn();
  }

  /** Without a control file, the log starts with its oldest segment and has no claims. */
  private static ControlState guessState(List<SegmentHeader> headers) {
    if (headers.isEmpty()) {
      return ControlState.ofNewLog(UUID.randomUUID());
    }
    SegmentHeader oldest = headers.get(0);
    long epoch = headers.stream().mapToLong(SegmentHeader::epoch).reduce(0, Math::max);
    Start start = new Start(oldest.firstFrameLsn(), oldest.sequence(), 0);
    return new ControlState(oldest.logId(), 0, new Epoch(epoch, 0, 0), 0, start, Claims.NONE);
  }

  /** Where two segments claim one parent, the later epoch has replaced the earlier. */
  private static List<SegmentHeader> followForward(
      List<SegmentHeader> headers, ControlState state) {
    Map<Long, SegmentHeader> childOf = new HashMap<>();
    SegmentHeader segment = null;
    for (SegmentHeader header : headers) {
      if (header.epoch() <= state.epoch().number()) {
        childOf.merge(header.parent().sequence(), header, (a, b) -> a.epoch() > b.epoch() ? a : b);
        segment = mayStart(header, state.start()) ? header : segment;
      }
    }
    List<SegmentHeader> chain = new ArrayList<>();
    while (segment != null) {
      chain.add(segment);
      SegmentHeader child = childOf.get(segment.sequence());
      segment = child != null && child.follows(segment) ? child : null;
    }
    return chain;
  }

  /** Older segments may be there for the archive's sake, and damage to them costs no record. */
  private static boolean mayStart(SegmentHeader header, Start start) {
    return header.sequence() == start.firstSequence()
        || (header.baseLsn() <= start.firstLsn() && start.firstLsn() < header.fullLsn());
  }

  private Plan plan(WalCorruptedException damage, ClosedLog prefix) throws IOException {
    List<Path> setAside = new ArrayList<>(toCopy(prefix));
    setAside.addAll(toMove(prefix));
    long firstLsn = prefix.keptSegments().isEmpty() ? prefix.endLsn() : prefix.chain().firstLsn();
    return new Plan(describe(damage), firstLsn, prefix.endLsn(), markLsn(), List.copyOf(setAside));
  }

  /** Leaves out the message's advice to salvage. */
  private static String describe(WalCorruptedException damage) {
    String message = String.valueOf(damage.getMessage());
    return message.substring(0, message.lastIndexOf(". "));
  }

  /** Returns the files that stay, but will change. */
  private List<Path> toCopy(ClosedLog prefix) throws IOException {
    List<Path> changing = new ArrayList<>();
    if (directory.has(directory.control())) {
      changing.add(directory.control());
    }
    List<SegmentHeader> kept = prefix.keptSegments();
    if (!kept.isEmpty()) {
      changing.add(directory.segment(kept.get(kept.size() - 1).sequence()));
    }
    return changing;
  }

  private List<Path> toMove(ClosedLog prefix) {
    Set<Long> dropped = new TreeSet<>(files.keySet());
    prefix.keptSegments().forEach(segment -> dropped.remove(segment.sequence()));
    return dropped.stream().map(directory::segment).toList();
  }

  private Plan repair(WalCorruptedException damage) throws IOException {
    ClosedLog prefix = validPrefix();
    Plan plan = plan(damage, prefix);
    Path folder = newFolder();
    for (Path file : toCopy(prefix)) {
      copy(file, folder.resolve(file.getFileName()));
    }
    for (SegmentHeader segment : prefix.keptSegments()) {
      force(directory.segment(segment.sequence())); // The prefix may reach past the mark.
    }
    for (Path file : toMove(prefix)) {
      directory.disk().rename(file, folder.resolve(file.getFileName()));
    }
    directory.disk().syncDirectory(folder);
    prefix.finish(directory);
    List<Path> moved =
        plan.setAside.stream().map(file -> folder.resolve(file.getFileName())).toList();
    return new Plan(plan.damage, plan.firstLsn, plan.endLsn, plan.formerEndLsn, moved);
  }

  private Path newFolder() throws IOException {
    for (int number = 1; ; number++) {
      Path folder = directory.path().resolve("salvage-" + number);
      if (!directory.has(folder)) {
        directory.disk().createDirectories(folder);
        directory.sync();
        return folder;
      }
    }
  }

  private void force(Path file) throws IOException {
    try (DiskFile open = directory.disk().open(file, Disk.Access.WRITE)) {
      open.force();
    }
  }

  private void copy(Path from, Path to) throws IOException {
    try (DiskFile source = directory.disk().open(from, Disk.Access.READ);
        DiskFile target = directory.disk().open(to, Disk.Access.CREATE)) {
      ByteBuffer piece = ByteBuffer.allocate(COPY_BYTES);
      for (long offset = 0; source.read(piece.clear(), offset) >= 0; offset += piece.limit()) {
        target.writeFully(piece.flip(), offset);
      }
      target.force();
    }
  }
}
