package io.ferrylog.internal.disk;

/** A file system whose paths lead to a {@link Disk} of its own. */
public interface DiskSource {
  /** Returns the disk as it is now. After a crash that object stays dead. */
  Disk disk();
}
