package io.ferrylog;

import io.ferrylog.internal.archive.DirectoryArchiver;
import io.ferrylog.internal.directory.LogDirectory;
import java.io.IOException;
import java.nio.file.Path;

/** What {@link SegmentArchiver#toDirectory} returns. */
final class ShippedArchiver implements SegmentArchiver {
  private final Path directory;
  private final DirectoryArchiver copier;

  ShippedArchiver(LogDirectory archive) {
    this.directory = archive.path();
    this.copier = new DirectoryArchiver(archive);
  }

  @Override
  public void archive(Path segment) throws IOException {
    copier.archive(segment.toAbsolutePath());
  }

  @Override
  public boolean hasCopy(String fileName) throws IOException {
    return copier.hasCopy(fileName);
  }

  @Override
  public String toString() {
    return "SegmentArchiver[" + directory + "]";
  }
}
