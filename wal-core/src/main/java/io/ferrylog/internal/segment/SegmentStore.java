package io.ferrylog.internal.segment;

import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.ControlState;
import io.ferrylog.internal.format.ControlState.Claims;
import io.ferrylog.internal.format.ControlState.Epoch;
import io.ferrylog.internal.format.ControlState.Start;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.support.Alarm;
import io.ferrylog.internal.support.LogContext;
import io.ferrylog.internal.support.Resources;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The files of an open log, and the order in which they change: the control file always stops
 * naming a segment before that segment is touched.
 *
 * <p>The methods that change the control file are for one thread at a time: the one that opens the
 * log, and then the {@link Housekeeper}.
 */
public final class SegmentStore implements Closeable {
  /** Rings when records are durable that the forced mark does not cover. */
  final Alarm markAlarm = new Alarm();

  /** Rings when a segment may have been finished. */
  final Alarm archiveAlarm = new Alarm();

  private final LogContext context;
  private final LogDirectory directory;
  private final StoreSettings settings;
  private final AtomicReference<Chain> chain;
  private final SparePool spares;
  private final SpareMaker maker;
  private final Retention retention;
  private final SegmentReader reader;
  private final ControlFile control;

  /** Files that were found off the chain, and go once an epoch has begun. */
  private final List<Long> leftovers = new ArrayList<>();

  /** Takes charge of a directory that has been surveyed under its lock. */
  public SegmentStore(
      LogContext context, LogDirectory directory, StoreSettings settings, Survey survey)
      throws IOException {
    this.context = context;
    this.directory = directory;
    this.settings = settings;
    this.chain = new AtomicReference<>(survey.chain());
    this.spares = new SparePool(settings.overshootBytes());
    long lastSequence = survey.files().isEmpty() ? 0 : survey.files().lastKey();
    this.maker = new SpareMaker(directory, settings, spares, context.progress(), lastSequence + 1);
    long archivedSequence = survey.control().state().start().archivedSequence();
    this.retention = new Retention(settings.archives(), archivedSequence);
    this.reader = new SegmentReader(directory);
    long headSequence = chain().segments().isEmpty() ? 0 : chain().head().sequence();
    for (SegmentFile file : survey.offChain().values()) {
      if (file.sequence() <= headSequence || !maker.adopt(file)) {
        leftovers.add(file.sequence());
      }
    }
    this.control = ControlFile.open(directory, survey.control(), settings.mapsMark());
  }

  public LogDirectory directory() {
    return directory;
  }

  public Chain chain() {
    return Objects.requireNonNull(chain.get());
  }

  public ControlState state() {
    return control.state();
  }

  public SparePool spares() {
    return spares;
  }

  public Retention retention() {
    return retention;
  }

  public SegmentReader reader() {
    return reader;
  }

  SpareMaker maker() {
    return maker;
  }

  ControlFile control() {
    return control;
  }

  DiskFile openForWriting(SegmentHeader segment) throws IOException {
    return directory.disk().open(directory.segment(segment.sequence()), settings.writeAccess());
  }

  void extendChain(SegmentHeader next) {
    chain.updateAndGet(current -> current.continuedBy(next));
  }

  /** Adds a segment to the chain for recovery, which writes its header. */
  public void extendChainForRecovery(long firstFrameLsn) throws IOException {
    SparePool.Spare spare = takeSpare();
    extendChain(chain().head().next(spare.sequence(), spare.capacityBytes(), firstFrameLsn));
  }

  /** Acknowledges that all below an LSN has been forced. For the flusher. */
  public void advanceDurable(long lsn) throws IOException {
    // The mark first: a read-only view must find every record whose commit has returned.
    control.storeMark(lsn);
    announceDurable(lsn);
  }

  private void announceDurable(long lsn) throws IOException {
    context.failure().advanceUnlessFailed(context.durable(), lsn);
    markAlarm.check(lsn);
    archiveAlarm.check(lsn);
    context.progress().signalAll();
  }

  /**
   * Ends the log at a position and starts a new epoch after it, in one step as far as a crash can
   * tell. Nothing may be writing, and all that is kept must be durable.
   *
   * @param reachedLsn the end of the old epoch's records, including those that are given up
   */
  public void beginEpoch(long endLsn, long reachedLsn) throws IOException {
    Chain old = chain();
    ControlState state = state();
    SparePool.Spare spare = takeSpare();
    long baseLsn = old.segments().isEmpty() ? Lsns.FIRST : Lsns.nextEpochBase(reachedLsn);
    SegmentHeader head =
        SegmentHeader.startingEpoch(
            state, spare.sequence(), baseLsn, spare.capacityBytes(), old.linkAt(endLsn));
    try (DiskFile file = openBuffered(head)) {
      file.writeFully(head.encode(), 0);
      file.force();
    }
    directory.sync();

    Chain next = old.continuedBy(head);
    long firstSequence = next.segments().get(0).sequence();
    Start start = new Start(old.startLsn(), firstSequence, state.start().archivedSequence());
    control.update(state.next(Epoch.startingWith(head), baseLsn, start, state.claims()));
    chain.set(next);
    maker.startEpoch(head);

    int kept = next.segments().size() - 1;
    if (kept > 0) {
      trim(next.segments().get(kept - 1), head.parent().endLsn());
    }
    discard(old.segments().subList(kept, old.segments().size()));
    announceDurable(baseLsn); // Last, so that the archive gets the trimmed file.
  }

  /**
   * A crash can leave the file that was to replace a reserve among the leftovers. They may go this
   * early, since the control file that does not name them was forced when it was opened.
   */
  private SparePool.Spare takeSpare() throws IOException {
    try {
      return maker.take();
    } catch (DiskFullException e) {
      discard(List.of());
      return maker.take();
    }
  }

  private void trim(SegmentHeader segment, long endLsn) throws IOException {
    try (DiskFile file = openBuffered(segment)) {
      if (file.size() > segment.offsetOf(endLsn)) {
        file.truncate(segment.offsetOf(endLsn));
        file.force();
      }
    }
  }

  private DiskFile openBuffered(SegmentHeader segment) throws IOException {
    return directory.disk().open(directory.segment(segment.sequence()), Disk.Access.WRITE);
  }

  /** Makes the claims durable, and then removes what nothing keeps any longer. */
  public void retain(Claims claims) throws IOException {
    long durableLsn = context.durableLsn();
    Chain old = chain();
    ControlState state = state();
    Start start = retention.startFor(claims, old, durableLsn);
    if (start.equals(state.start()) && claims.equals(state.claims())) {
      return;
    }
    control.update(state.next(state.epoch(), durableLsn, start, claims));
    chain.updateAndGet(current -> current.startingAt(start.firstLsn(), start.firstSequence()));
    discard(old.segments().subList(0, old.countThrough(start.firstSequence() - 1)));
    context.progress().signalAll();
  }

  private void discard(List<SegmentHeader> segments) throws IOException {
    reader.keepOnly(chain());
    segments.forEach(segment -> leftovers.add(segment.sequence()));
    maker.discard(leftovers);
    leftovers.clear();
  }

  /** Makes the space for the first appends, as far as the disk has it. */
  public void prepareSpace() throws IOException {
    while (maker.hasWork()) {
      maker.step();
    }
  }

  @Override
  public void close() throws IOException {
    try (Resources all = new Resources()) {
      all.add(control);
      all.add(reader);
      all.add(maker);
    }
  }
}
