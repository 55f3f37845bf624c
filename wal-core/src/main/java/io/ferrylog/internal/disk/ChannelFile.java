package io.ferrylog.internal.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.ferrylog.internal.runtime.OffHeap;
import io.ferrylog.internal.runtime.OptionalModules;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** A file that is open for writing. */
final class ChannelFile implements DiskFile {
  /** A file system with less than this left is full, whatever language its errors are in. */
  private static final long NEARLY_FULL_BYTES = 1 << 20;

  static final int DIRECT_ALIGNMENT_BYTES = 4096;

  /** What glibc, musl, macOS and Windows say in English, in lower case. */
  private static final List<String> FULL_DISK_WORDS =
      List.of("no space left", "quota exceeded", "not enough space");

  /** Opens the file with the given options. */
  @FunctionalInterface
  interface Opening {
    FileChannel with(Set<OpenOption> options) throws IOException;
  }

  private final Path path;
  private final FileChannel channel;

  ChannelFile(Path path, FileChannel channel) {
    this.path = path;
    this.channel = channel;
  }

  static ChannelFile open(Path file, Disk.Access access, Opening opening) throws IOException {
    FileChannel channel =
        switch (access) {
          case WRITE -> opening.with(Set.of(READ, WRITE));
          case WRITE_DIRECT -> openDirect(file, Set.of(READ, WRITE), opening);
          case CREATE -> create(file, opening);
          case READ -> throw new IllegalArgumentException("It is for writing");
        };
    return new ChannelFile(file, channel);
  }

  private static FileChannel create(Path file, Opening opening) throws IOException {
    try {
      return opening.with(Set.of(READ, WRITE, CREATE));
    } catch (IOException e) {
      throw recognizeFullDisk(file, e);
    }
  }

  static FileChannel openDirect(Path file, Set<OpenOption> access, Opening opening)
      throws IOException {
    if (!OptionalModules.HAS_UNSUPPORTED) {
      throw new IOException("this JVM lacks the module jdk.unsupported");
    }
    long blockBytes = Files.getFileStore(file).getBlockSize();
    if (blockBytes <= 0) {
      throw new IOException("it does not tell the size of its blocks");
    }
    if (DIRECT_ALIGNMENT_BYTES % blockBytes != 0) {
      throw new IOException("its blocks of " + blockBytes + " bytes are larger than 4096");
    }
    Set<OpenOption> options = new HashSet<>(access);
    options.add(com.sun.nio.file.ExtendedOpenOption.DIRECT);
    try {
      return opening.with(options);
    } catch (UnsupportedOperationException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  static IOException recognizeFullDisk(Path file, IOException error) {
    return recognizeFullDisk(file, error, 0);
  }

  /**
   * Java hides errno, so a full disk is known by the message or by the space that is left. A quota
   * shows in the message alone, so where that may be translated, any failed write counts. That is
   * safe: whoever gets over a full disk writes the same bytes again, to other blocks.
   */
  private static IOException recognizeFullDisk(Path file, IOException error, int wantedBytes) {
    if (error instanceof ClosedChannelException || error instanceof AccessDeniedException) {
      return error;
    }
    boolean full =
        mayMeanNoSpace(String.valueOf(error.getMessage()), wantedBytes > 0 && mayBeTranslated());
    Path directory = file.toAbsolutePath().getParent();
    try {
      full =
          full || Files.getFileStore(directory).getUsableSpace() < NEARLY_FULL_BYTES + wantedBytes;
    } catch (IOException e) {
      error.addSuppressed(e);
    }
    return full ? new DiskFullException(file, error) : error;
  }

  static boolean mayMeanNoSpace(String message, boolean mayBeTranslated) {
    return mayBeTranslated
        || FULL_DISK_WORDS.stream().anyMatch(message.toLowerCase(Locale.ROOT)::contains);
  }

  private static boolean mayBeTranslated() {
    return !System.getProperty("user.language", "en").equals("en");
  }

  @Override
  public int read(ByteBuffer target, long offset) throws IOException {
    return channel.read(target, offset);
  }

  @Override
  public int write(ByteBuffer source, long offset) throws IOException {
    try {
      return channel.write(source, offset);
    } catch (IOException e) {
      throw recognizeFullDisk(path, e, source.remaining());
    }
  }

  @Override
  public void force() throws IOException {
    try {
      channel.force(false);
    } catch (IOException e) {
      throw recognizeFullDisk(path, e);
    }
  }

  @Override
  public long size() throws IOException {
    return channel.size();
  }

  @Override
  public void truncate(long size) throws IOException {
    channel.truncate(size);
  }

  @Override
  public OffHeap map(int length) throws IOException {
    return OffHeap.map(channel, length);
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
