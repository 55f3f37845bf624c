package io.ferrylog.internal.disk;

import io.ferrylog.internal.runtime.OffHeap;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A file that takes changes, and reports a force, only while its directory is its writer's. */
final class OwnedFile implements DiskFile {
  private final DiskFile file;
  private final Ownership ownership;
  private final WrittenFiles.Entry entry;
  private boolean closed;

  OwnedFile(DiskFile file, Ownership ownership, WrittenFiles.Entry entry) {
    this.file = file;
    this.ownership = ownership;
    this.entry = entry;
  }

  @Override
  public int read(ByteBuffer target, long offset) throws IOException {
    return file.read(target, offset);
  }

  @Override
  public int write(ByteBuffer source, long offset) throws IOException {
    ownership.checkMayChange();
    return file.write(source, offset);
  }

  @Override
  public void force() throws IOException {
    file.force();
    ownership.checkOwned();
  }

  @Override
  public long size() throws IOException {
    return file.size();
  }

  @Override
  public void truncate(long size) throws IOException {
    ownership.checkMayChange();
    file.truncate(size);
  }

  /** A file that has been mapped counts as being written from then on. */
  @Override
  public OffHeap map(int length) throws IOException {
    entry.users().incrementAndGet();
    return file.map(length);
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      entry.users().decrementAndGet();
    }
    file.close();
  }
}
