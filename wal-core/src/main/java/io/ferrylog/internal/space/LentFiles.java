package io.ferrylog.internal.space;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The segments that an archiver's call may still be reading. Such a file is never recycled or
 * shortened, or a late upload would replace a good copy with other bytes. It may be deleted, since
 * that changes nothing for whoever has it open. Thread-safe.
 *
 * <p>A call can outlive its log. The close then leaves a note in the directory for later openings,
 * in any process. The note needs no sync: a power cut ends the call too.
 */
public final class LentFiles {
  private static final long NONE = 0;

  private final LogDirectory directory;
  private final Set<Long> noted;
  private volatile long lentSequence = NONE;

  public LentFiles(LogDirectory directory) throws IOException {
    this.directory = directory;
    this.noted = ConcurrentHashMap.newKeySet();
    noted.addAll(directory.listLent());
  }

  /** Starts the one loan that there is at a time. */
  public void lend(long sequence) {
    lentSequence = sequence;
  }

  public void takeBack() {
    lentSequence = NONE;
  }

  public boolean contains(long sequence) {
    return sequence == lentSequence || noted.contains(sequence);
  }

  /** Removes the note on a segment that has been deleted, if there is one. */
  void forget(long sequence) throws IOException {
    if (noted.contains(sequence)) {
      directory.disk().delete(directory.lentNote(sequence));
      noted.remove(sequence);
    }
  }

  /** Leaves a note if a loan has not ended, and its file is still there. For the log's close. */
  public void noteOpenLoan() throws IOException {
    long sequence = lentSequence;
    if (sequence != NONE && directory.has(directory.segment(sequence))) {
      directory.disk().open(directory.lentNote(sequence), Disk.Access.CREATE).close();
    }
  }
}
