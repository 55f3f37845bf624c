package io.ferrylog.internal.recovery;

import io.ferrylog.internal.directory.Chain;
import io.ferrylog.internal.directory.ControlFile;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.directory.SegmentReader;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.format.ControlState;
import io.ferrylog.internal.format.ControlState.Epoch;
import io.ferrylog.internal.format.ControlState.Start;
import io.ferrylog.internal.format.Lsns;
import io.ferrylog.internal.format.SegmentHeader;
import io.ferrylog.internal.format.SegmentHeader.Parent;
import io.ferrylog.internal.read.ForwardCursor;
import io.ferrylog.internal.read.StillLog;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.List;

/**
 * Turns segment files into a log that opens and ends at a chosen place, by adding an empty epoch
 * and a control file. Backup, restore and salvage all end this way.
 *
 * @param chain the segments; those after the end are left out
 * @param state gives the identity and the claims, and an epoch number that the new one exceeds
 * @param lastSequence the new segment is numbered above this
 * @param reachedLsn the new epoch starts well above this
 */
record ClosedLog(Chain chain, long endLsn, ControlState state, long lastSequence, long reachedLsn) {
  /** Returns the segments that hold the records which are kept. */
  List<SegmentHeader> keptSegments() {
    if (chain.segments().isEmpty() || endLsn <= chain.firstLsn()) {
      return List.of();
    }
    int lastIndex = chain.indexOf(chain.backward(endLsn) - 1);
    return chain.segments().subList(chain.indexOf(chain.firstLsn()), lastIndex + 1);
  }

  /** Copies the kept records into a directory that has no log, verifies them, and finishes. */
  void copy(LogDirectory from, LogDirectory to) throws IOException {
    try (Closeable lock = to.createAndLock()) {
      if (to.holdsLog()) {
        throw new FileAlreadyExistsException(to.path().toString(), null, "it already holds a log");
      }
      try {
        copySegments(from, to);
        commit(to, addEpoch(to));
      } catch (IOException e) {
        removeCopy(to, e);
        throw e;
      }
    }
  }

  private void copySegments(LogDirectory from, LogDirectory to) throws IOException {
    if (keptSegments().isEmpty()) {
      return;
    }
    try (SegmentReader originals = new SegmentReader(from);
        SegmentReader copies = new SegmentReader(to)) {
      // The originals first, so that damage is reported against the file that has it.
      verify(from, originals);
      for (SegmentHeader segment : keptSegments()) {
        long toLsn = Math.min(endLsn, chain.endLsn(chain.indexOf(segment.baseLsn())));
        try (DiskFile file = to.disk().open(to.segment(segment.sequence()), Disk.Access.CREATE)) {
          file.writeFully(segment.encode(), 0);
          new SegmentCopy(originals::read, chain, segment).write(segment.baseLsn(), toLsn, file);
          file.force();
        }
      }
      verify(to, copies);
    }
  }

  private void verify(LogDirectory directory, SegmentReader files) throws IOException {
    ForwardCursor.verify(new StillLog(directory, files::read, chain, endLsn), chain.firstLsn());
  }

  private static void removeCopy(LogDirectory to, IOException cause) {
    try {
      to.disk().delete(to.control());
      for (long sequence : to.listSegments()) {
        to.disk().delete(to.segment(sequence));
      }
    } catch (IOException e) {
      cause.addSuppressed(e);
    }
  }

  /** Writes the segment of the empty epoch, which is no part of the log until it is committed. */
  SegmentHeader addEpoch(LogDirectory directory) throws IOException {
    List<SegmentHeader> kept = keptSegments();
    long keptEndLsn = chain.segments().isEmpty() ? endLsn : chain.backward(endLsn);
    Parent parent = kept.isEmpty() ? new Parent(0, 0, keptEndLsn) : chain.linkAt(endLsn);
    long baseLsn = Lsns.nextEpochBase(reachedLsn);
    SegmentHeader head =
        SegmentHeader.startingEpoch(state, lastSequence + 1, baseLsn, Lsns.BLOCK_BYTES, parent);
    directory.writeFile(directory.segment(head.sequence()), head.encode());
    directory.sync();
    return head;
  }

  /** Writes the control file: last, so that an interrupted job never looks like a shorter log. */
  void commit(LogDirectory directory, SegmentHeader head) throws IOException {
    List<SegmentHeader> kept = keptSegments();
    long firstSequence = (kept.isEmpty() ? head : kept.get(0)).sequence();
    Start start = new Start(chain.startLsn(), firstSequence, state.start().archivedSequence());
    ControlFile.create(
        directory, state.next(Epoch.startingWith(head), head.baseLsn(), start, state.claims()));
  }
}
