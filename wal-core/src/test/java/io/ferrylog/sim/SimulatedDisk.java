package io.ferrylog.sim;

import io.ferrylog.internal.disk.DirectoryLock;
import io.ferrylog.internal.disk.Disk;
import io.ferrylog.internal.disk.Disk.Access;
import io.ferrylog.internal.disk.DiskFile;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A disk in memory that keeps no more than {@link Disk} promises, and crashes and fails on demand.
 * It starts with only the root directory. Any thread may call it.
 *
 * <p>One object is the disk as one process sees it. A crash {@linkplain #halt halts} that object
 * and returns a new one, with the same settings and no interceptors, handles or locks. A halted
 * disk keeps its state, so one moment can be crashed in many ways:
 *
 * <pre>{@code
 * disk.intercept(Fault.crashBefore(17, Call.ANY));
 * runUntilItFails(disk);
 * recover(disk.kill());
 * recover(disk.powerCut(seed));
 * }</pre>
 *
 * <p>A failed force behaves as on Linux: the writes that it would have covered stay readable, but
 * reach the disk only if they are written again.
 */
public final class SimulatedDisk implements Disk {
  /** The unit of space, and the alignment of mappings and direct I/O. */
  public static final int BLOCK_BYTES = 4096;

  private final Kernel kernel;
  private final Namespace names;

  public SimulatedDisk() {
    this(new Kernel(new Namespace()));
  }

  private SimulatedDisk(Kernel kernel) {
    this.kernel = kernel;
    this.names = kernel.names;
  }

  /** Makes entries durable at once, and refuses to delete, replace or truncate a mapped file. */
  public SimulatedDisk likeWindows() {
    kernel.windows = true;
    return this;
  }

  /** Says that copies may share blocks, as on XFS, although none do. */
  public SimulatedDisk likeXfs() {
    kernel.mayShareBlocks = true;
    return this;
  }

  /** Fails every attempt to open a file for direct I/O. */
  public SimulatedDisk refusingDirectIo() {
    kernel.refusesDirectIo = true;
    return this;
  }

  /** Makes the writes that a failed force loses unreadable at once. */
  public SimulatedDisk evictingAfterFailedForce() {
    kernel.evictsAfterFailedForce = true;
    return this;
  }

  /** Makes the writes that failed forces have lost unreadable now, except in mapped files. */
  public void evictCleanPages() {
    synchronized (kernel) {
      names.files().forEach(Inode::evict);
    }
  }

  /** Lets files take blocks only while all fit. With 0, none gets one whatever is deleted. */
  public void limitSpace(long bytes) {
    kernel.spaceLimitBytes = bytes;
  }

  /** Leaves no block free right now. Blocks that are freed later can be used again. */
  public void exhaustSpace() {
    synchronized (kernel) {
      limitSpace(kernel.usedBytes());
    }
  }

  public void liftSpaceLimit() {
    limitSpace(Space.UNLIMITED);
  }

  public long usedBytes() {
    synchronized (kernel) {
      return kernel.usedBytes();
    }
  }

  /** Shows every later call to the interceptor, after those added earlier, and returns it. */
  public <T extends Interceptor> T intercept(T interceptor) {
    kernel.interceptors.add(interceptor);
    return interceptor;
  }

  public void stopIntercepting(Interceptor interceptor) {
    kernel.interceptors.remove(interceptor);
  }

  public Counters counters() {
    return kernel.counters;
  }

  /** Returns a way to inspect and damage files that bypasses interceptors and counters. */
  public StoredFiles files() {
    return new StoredFiles(kernel);
  }

  /**
   * Fixes the moment of the crash, unless that has happened. Calls in progress and all later ones
   * throw {@link IOException}, and later stores into mappings go nowhere.
   */
  public void halt() {
    kernel.halt();
  }

  /**
   * Returns whether the process is dead. Its threads run on, and what needs no I/O still seems to
   * succeed. A store into a mapping is sure to outlive a kill only if this is false afterwards.
   */
  public boolean isHalted() {
    return kernel.isHalted();
  }

  /** Kills the process. All stays readable, and a power cut can still lose what is unsynced. */
  public SimulatedDisk kill() {
    halt();
    return image();
  }

  /** Cuts the power. The seed picks which unsynced sectors, sizes and entries survive. */
  public SimulatedDisk powerCut(long seed) {
    return powerCut(Luck.seeded(seed));
  }

  private SimulatedDisk powerCut(Luck luck) {
    halt();
    return successor(current -> current.afterPowerCut(luck));
  }

  public SimulatedDisk powerCutLosingAll() {
    return powerCut(Luck.ALL_LOST);
  }

  public SimulatedDisk powerCutKeepingAll() {
    return powerCut(Luck.ALL_KEPT);
  }

  /**
   * Returns what a kill would leave now, while this disk runs on. Cut the image's power at will.
   */
  public SimulatedDisk image() {
    return successor(Namespace::afterKill);
  }

  @Override
  public DiskFile open(Path file, Access access) throws IOException {
    Call call = call(Operation.OPEN, file);
    return openHandle(call, access, false);
  }

  @Override
  public List<String> list(Path directory) throws IOException {
    Call call = call(Operation.LIST, directory);
    List<String> listed = new ArrayList<>();
    for (Path path : kernel.run(call, () -> names.list(call.path()))) {
      listed.add(path.getFileName().toString());
    }
    // No order is promised, so a caller that counts on a sorted list should fail.
    Collections.reverse(listed);
    return listed;
  }

  @Override
  public void createDirectories(Path directory) throws IOException {
    Call call = call(Operation.CREATE_DIRECTORIES, directory);
    kernel.run(
        call,
        () -> {
          names.createDirectories(call.path(), call.origin());
          return null;
        });
  }

  @Override
  public void rename(Path from, Path to) throws IOException {
    Call call = call(Operation.RENAME, from);
    Path target = Namespace.absolute(to);
    kernel.run(
        call,
        () -> {
          requireRemovable(target);
          names.rename(call.path(), target, call.origin());
          return null;
        });
  }

  @Override
  public void delete(Path file) throws IOException {
    Call call = call(Operation.DELETE, file);
    kernel.run(
        call,
        () -> {
          requireRemovable(call.path());
          names.delete(call.path(), call.origin());
          return null;
        });
  }

  @Override
  public void syncDirectory(Path directory) throws IOException {
    Call call = call(Operation.SYNC_DIRECTORY, directory);
    kernel.run(
        call,
        () -> {
          names.requireDirectory(call.path());
          names.sync(
              (path, origin) -> call.path().equals(path.getParent()) && origin.isCoveredBy(call));
          return null;
        });
  }

  @Override
  public boolean isConventional(Path directory) {
    return !kernel.windows;
  }

  @Override
  public boolean mayShareBlocks(Path directory) {
    return kernel.mayShareBlocks;
  }

  @Override
  public DirectoryLock tryLock(Path file) throws IOException {
    SimulatedFile handle = openHandle(call(Operation.LOCK, file), Access.CREATE, true);
    return handle == null ? null : new FileLock(this, handle);
  }

  private record FileLock(Disk disk, SimulatedFile handle) implements DirectoryLock {
    @Override
    public void close() throws IOException {
      handle.close();
    }
  }

  /** Returns a handle, or null if it is to lock a file that is locked already. */
  private SimulatedFile openHandle(Call call, Access access, boolean locks) throws IOException {
    List<SimulatedFile> opened = new ArrayList<>(1);
    SimulatedFile result = null;
    try {
      result =
          kernel.run(
              call,
              () -> {
                var handle = new SimulatedFile(this, kernel, find(call, access), access);
                opened.add(handle);
                return !locks || handle.tryLock() ? handle : null;
              });
      return result;
    } finally {
      // A handle that the caller never gets, as when the call fails late, must not stay open.
      if (result == null) {
        opened.forEach(SimulatedFile::release);
      }
    }
  }

  private Inode find(Call call, Access access) throws IOException {
    if (access == Access.CREATE) {
      return names.fileOrNew(call.path(), call.origin());
    }
    Inode inode = names.file(call.path());
    if (access == Access.WRITE_DIRECT && kernel.refusesDirectIo) {
      throw new FileSystemException(call.path().toString(), null, "Invalid argument");
    }
    return inode;
  }

  private void requireRemovable(Path path) throws IOException {
    if (names.exists(path)) {
      kernel.requireRemovable(names.file(path));
    }
  }

  private SimulatedDisk successor(UnaryOperator<Namespace> crash) {
    synchronized (kernel) {
      kernel.noteMappedStores();
      return new SimulatedDisk(kernel.successor(crash.apply(names)));
    }
  }

  private Call call(Operation operation, Path path) {
    return new Call(this, operation, Namespace.absolute(path), 0, 0);
  }
}
