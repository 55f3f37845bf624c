package io.ferrylog.internal.recovery;

import io.ferrylog.error.LsnUnavailableException;
import io.ferrylog.error.WalCorruptedException;
import io.ferrylog.error.WalException;
import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.directory.Seals;
import io.ferrylog.internal.directory.SegmentFile;
import io.ferrylog.internal.directory.SegmentReader;
import io.ferrylog.internal.directory.Survey;
import io.ferrylog.internal.format.ControlState;
import io.ferrylog.internal.format.ControlState.Claims;
import io.ferrylog.internal.format.ControlState.Epoch;
import io.ferrylog.internal.format.ControlState.Start;
import io.ferrylog.internal.format.Frame;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.format.SegmentHeader.Parent;
import io.ferrylog.internal.format.SegmentSeal;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;

/**
 * Makes a log from archived segments. An archive may hold branches that {@code truncateFrom} or an
 * earlier restore abandoned, so the chain is followed back from the newest segment that can hold
 * the LSN asked for.
 */
public final class Restore {
  /** Asks for all that the archive has. */
  public static final long EVERYTHING = Long.MAX_VALUE;

  private final LogDirectory archive;
  private final NavigableMap<Long, SegmentFile> files;
  private final long throughLsn;

  private Restore(LogDirectory archive, long throughLsn) throws IOException {
    this.archive = archive;
    this.files = SegmentFile.readAll(archive);
    this.throughLsn = throughLsn;
  }

  /** Returns the end of the restored records. */
  public static long run(LogDirectory archive, LogDirectory target, long throughLsn)
      throws IOException {
    Restore restore = new Restore(archive, throughLsn);
    if (restore.files.isEmpty()) {
      throw new NoSuchFileException(archive.path().toString(), null, "it holds no segment");
    }
    Chain chain = restore.findChain();
    long endLsn = restore.findEnd(chain);
    restore.closedAt(chain, endLsn).copy(archive, target);
    return endLsn;
  }

  private Chain findChain() throws IOException {
    SegmentHeader anchor = findAnchor();
    Survey.checkAllBelongTo(anchor.logId(), archive, files);
    Deque<SegmentHeader> segments = new ArrayDeque<>(List.of(anchor));
    while (files.floorKey(segments.getFirst().parent().sequence()) != null) {
      Parent link = segments.getFirst().parent();
      SegmentFile file = files.get(link.sequence());
      SegmentHeader parent = file == null ? null : file.header();
      if (parent == null || !segments.getFirst().follows(parent)) {
        throw unusable(link.sequence(), link.endLsn());
      }
      segments.addFirst(parent);
    }
    for (SegmentFile file : files.tailMap(anchor.sequence(), false).values()) {
      SegmentHeader next = file.header();
      if (next != null && next.epoch() == anchor.epoch() && next.follows(segments.getLast())) {
        segments.addLast(next); // The record asked for may run on into these.
      }
    }
    return new Chain(upToFirstCut(List.copyOf(segments)), segments.getFirst().firstFrameLsn());
  }

  /** A segment that is archived again after a cut is shorter than its old successor expects. */
  private List<SegmentHeader> upToFirstCut(List<SegmentHeader> segments) throws IOException {
    for (int i = 1; i < segments.size(); i++) {
      SegmentSeal seal = Seals.find(archive, segments.get(i - 1));
      if (seal != null && seal.endLsn() < segments.get(i).parent().endLsn()) {
        return segments.subList(0, i);
      }
    }
    return segments;
  }

  private SegmentHeader findAnchor() throws WalException {
    for (SegmentFile file : files.descendingMap().values()) {
      SegmentHeader header = file.header();
      if (header == null && throughLsn == EVERYTHING) {
        throw unusable(file.sequence(), 0);
      }
      if (header != null && header.baseLsn() <= throughLsn) {
        return header;
      }
    }
    throw notInArchive();
  }

  private long findEnd(Chain chain) throws IOException {
    try (SegmentReader segments = new SegmentReader(archive);
        FrameWalk walk = new FrameWalk(segments::read, chain.firstLsn())) {
      if (throughLsn == EVERYTHING) {
        advanceToEndOfArchive(chain, walk);
        return walk.batchEndLsn();
      }
      walk.advanceTo(chain, throughLsn);
      if (chain.forward(walk.lsn()) > throughLsn) {
        throw notInArchive();
      }
      while (walk.batchEndLsn() <= throughLsn) {
        if (!walk.step(chain)) {
          advanceToEndOfArchive(chain, walk);
          throw notInArchive();
        }
      }
      return walk.batchEndLsn();
    }
  }

  /**
   * Throws if the frames stop early. The last one may run on into a segment that is not archived
   * yet; only the seal tells that from a damaged length.
   */
  private void advanceToEndOfArchive(Chain chain, FrameWalk walk) throws IOException {
    SegmentHeader last = chain.head();
    SegmentSeal seal = Seals.read(archive, last);
    walk.advanceTo(chain, seal.endLsn());
    long lsn = chain.forward(walk.lsn());
    boolean ends =
        lsn == seal.endLsn()
            || (lsn + Math.max(Frame.HEADER_BYTES, walk.claimedBytes()) > last.fullLsn()
                && lsn >= chain.knownFrameBefore(last.fullLsn())
                && Seals.matches(archive, last, seal));
    if (!ends) {
      SegmentHeader segment = chain.segmentAt(lsn);
      throw new WalCorruptedException(
          "A record is damaged", archive.segment(segment.sequence()), segment.offsetOf(lsn), lsn);
    }
  }

  /** Numbers the new epoch above the whole archive, which the restored log can thus go on using. */
  private ClosedLog closedAt(Chain chain, long endLsn) {
    long reachedLsn = endLsn;
    long epoch = 0;
    for (SegmentFile file : files.values()) {
      SegmentHeader header = file.header();
      if (header != null) {
        reachedLsn = Math.max(reachedLsn, header.fullLsn());
        epoch = Math.max(epoch, header.epoch());
      }
    }
    Start start = new Start(chain.startLsn(), 0, files.lastKey());
    ControlState state =
        new ControlState(chain.head().logId(), 0, new Epoch(epoch, 0, 0), 0, start, Claims.NONE);
    return new ClosedLog(chain, endLsn, state, files.lastKey(), reachedLsn);
  }

  private WalCorruptedException unusable(long sequence, long lsn) {
    return Survey.unusable(archive, files, sequence, lsn);
  }

  private WalException notInArchive() {
    for (SegmentFile file : files.values()) {
      if (file.header() == null) {
        return unusable(file.sequence(), 0); // It may be the one that has the record.
      }
    }
    return new LsnUnavailableException(
        "The archive in " + archive.path() + " has no whole record or batch at LSN " + throughLsn);
  }
}
