package io.ferrylog.internal.space;

import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.RingHeader;
import io.ferrylog.internal.runtime.Host;
import io.ferrylog.internal.runtime.OffHeap;
import io.ferrylog.internal.runtime.Resources;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** Makes the ring of a log that is being opened, once recovery has no more use for the old one. */
public final class RingFile {
  private RingFile() {}

  /** Returns a ring in the ring file, or in private memory if so asked or the disk is full. */
  public static Ring create(LogDirectory directory, int capacityBytes, boolean shared, Zeros zeros)
      throws IOException {
    int fileBytes = RingHeader.fileBytes(capacityBytes);
    deleteUnlessSized(directory, shared ? fileBytes : -1);
    if (!shared) {
      return Ring.inPrivateMemory(capacityBytes);
    }
    try (Resources untilBuilt = new Resources()) {
      OffHeap mapping;
      try (DiskFile file = directory.disk().open(directory.ring(), Disk.Access.CREATE)) {
        // A store into a hole on a full disk would kill the JVM, and any file may have holes.
        zeros.fill(file, 0, fileBytes);
        mapping = untilBuilt.add(file.map(fileBytes));
      }
      Ring ring = Ring.inMapping(mapping, capacityBytes);
      untilBuilt.disown();
      return ring;
    } catch (DiskFullException e) {
      Host.log(Level.DEBUG, "No space for " + directory.ring() + "; using private memory", null);
      deleteUnlessSized(directory, -1);
      return Ring.inPrivateMemory(capacityBytes);
    }
  }

  /** Deletes where it could shorten, since this JVM may still have the file mapped. */
  private static void deleteUnlessSized(LogDirectory directory, int fileBytes) throws IOException {
    try {
      if (directory.sizeOf(directory.ring()) != fileBytes) {
        directory.disk().delete(directory.ring());
      }
    } catch (NoSuchFileException e) {
      // There is nothing to delete.
    } catch (FileSystemException e) {
      // Windows deletes no mapped file. The old bytes are harmless: their epoch has ended.
      Host.log(Level.DEBUG, "Cannot delete " + directory.ring(), e);
    }
  }
}
