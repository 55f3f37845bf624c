package io.ferrylog.crash;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.Locale;

/** The file systems that the log is tried on. */
enum FileSystem {
  EXT4,
  XFS,
  BTRFS;

  /** The least that mkfs.xfs accepts. Images are sparse, so little of it is ever used. */
  static final long SMALL_BYTES = 300 << 20;

  void format(Path image, long bytes) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
      file.setLength(bytes);
    }
    switch (this) {
      case EXT4 -> Tools.run("mkfs.ext4", "-q", "-b4096", "-m0", "-Ohas_journal", image);
      case XFS -> Tools.run("mkfs.xfs", "-q", image);
      case BTRFS -> Tools.run("mkfs.btrfs", "-q", image);
    }
  }

  /** Where it does not, no space can be set aside, and a full disk fails the log. */
  boolean overwritesInPlace() {
    return this != BTRFS;
  }

  @Override
  public String toString() {
    return this == XFS ? "XFS" : name().toLowerCase(Locale.ROOT);
  }
}
