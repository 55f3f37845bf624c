package io.ferrylog.internal.segment;

import io.ferrylog.internal.buffer.Ring;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.DiskFile;
import io.ferrylog.internal.disk.DiskFullException;
import io.ferrylog.internal.format.RingHeader;
import io.ferrylog.internal.support.LogContext;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** Makes the ring of a log that is being opened, once recovery has no more use for the old one. */
public final class RingFile {
  private RingFile() {}

  /** Returns a ring in the ring file, or in private memory if so asked or the disk is full. */
  public static Ring create(LogDirectory directory, int capacityBytes, boolean shared)
      throws IOException {
    int fileBytes = RingHeader.fileBytes(capacityBytes);
    deleteUnlessSized(directory, shared ? fileBytes : -1);
    if (!shared) {
      return Ring.inPrivateMemory(capacityBytes);
    }
    try (DiskFile file = directory.disk().open(directory.ring(), Disk.Access.CREATE)) {
      // A store into a hole on a full disk would kill the JVM, and any file may have holes.
      Draft.zero(file, fileBytes);
      return Ring.inMapping(file.map(fileBytes), capacityBytes);
    } catch (DiskFullException e) {
      LogContext.LOGGER.log(
          System.Logger.Level.DEBUG, "No space for {0}; using private memory", directory.ring());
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
      LogContext.LOGGER.log(System.Logger.Level.DEBUG, "Cannot delete " + directory.ring(), e);
    }
  }
}
