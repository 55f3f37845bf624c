package io.ferrylog.internal.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The real disk. */
public final class FileSystemDisk implements Disk {
  public static final Disk INSTANCE = new FileSystemDisk();

  private static final int DIRECT_ALIGNMENT_BYTES = 4096;

  /** Windows cannot open a directory as a file; NTFS journals its entries by itself. */
  private static final boolean SYNCS_DIRECTORIES =
      !System.getProperty("os.name", "").startsWith("Windows");

  private static final Set<String> CONVENTIONAL_ON_LINUX =
      Set.of("ext2", "ext3", "ext4", "xfs", "tmpfs", "overlay");

  private FileSystemDisk() {}

  @Override
  public DiskFile open(Path file, Access access) throws IOException {
    return switch (access) {
      case READ -> new UninterruptibleFile(file);
      case WRITE -> new ChannelFile(file, FileChannel.open(file, READ, WRITE));
      case WRITE_DIRECT -> new ChannelFile(file, openDirect(file));
      case CREATE -> new ChannelFile(file, create(file));
    };
  }

  private static FileChannel create(Path file) throws IOException {
    try {
      return FileChannel.open(file, READ, WRITE, CREATE);
    } catch (IOException e) {
      throw ChannelFile.recognizeFullDisk(file, e);
    }
  }

  private static FileChannel openDirect(Path file) throws IOException {
    long blockBytes = Files.getFileStore(file).getBlockSize();
    if (DIRECT_ALIGNMENT_BYTES % blockBytes != 0) {
      throw new IOException("its blocks of " + blockBytes + " bytes are larger than 4096");
    }
    try {
      OpenOption direct = com.sun.nio.file.ExtendedOpenOption.DIRECT;
      return FileChannel.open(file, READ, WRITE, direct);
    } catch (UnsupportedOperationException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public List<String> list(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.map(entry -> String.valueOf(entry.getFileName())).toList();
    } catch (UncheckedIOException e) {
      throw new IOException("Cannot list " + directory, e.getCause());
    }
  }

  @Override
  public void createDirectories(Path directory) throws IOException {
    // Asked first because JDK 17 refuses to "create" a symbolic link to a directory.
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory);
    }
  }

  @Override
  public void rename(Path from, Path to) throws IOException {
    try {
      Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw ChannelFile.recognizeFullDisk(to, e);
    }
  }

  @Override
  public void delete(Path file) throws IOException {
    Files.deleteIfExists(file);
  }

  @Override
  public void syncDirectory(Path directory) throws IOException {
    if (!SYNCS_DIRECTORIES) {
      return;
    }
    try (FileChannel channel = openDirectory(directory)) {
      channel.force(true);
    } catch (SyncNotBegunException e) {
      throw e;
    } catch (IOException e) {
      // An ancestor may lie on a read-only image or be an automount point, with no sync and no
      // need.
      FileStore store = Files.getFileStore(directory);
      if (!store.isReadOnly() && !store.type().equals("autofs")) {
        throw e;
      }
    }
  }

  private static FileChannel openDirectory(Path directory) throws IOException {
    try {
      return FileChannel.open(directory, READ);
    } catch (NoSuchFileException | AccessDeniedException e) {
      throw e;
    } catch (IOException | OutOfMemoryError e) {
      throw new SyncNotBegunException(directory, e);
    }
  }

  @Override
  public boolean isConventional(Path directory) {
    try {
      return System.getProperty("os.name", "").equals("Linux")
          && CONVENTIONAL_ON_LINUX.contains(Files.getFileStore(directory).type());
    } catch (IOException e) {
      return false; // as in a chroot, whose mounts cannot be listed
    }
  }

  @Override
  public @Nullable Closeable tryLock(Path file) throws IOException {
    return ProcessLock.tryAcquire(file);
  }
}
