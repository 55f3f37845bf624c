package io.ferrylog.crash;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;

/**
 * A real file system on a drive that has a volatile write cache, and whose power can be cut. It is
 * three loop devices, each with its image in the file system of the next.
 *
 * <pre>
 *   volume   the file system under test
 *   cache    its page cache holds the volume's writes until the volume asks for a flush
 *   medium   holds what has really been stored; freezing it stops time for the other two
 * </pre>
 *
 * <p>A cut freezes the medium while the workload runs, and copies the cache's image. Both file
 * systems above it then start again from the copy, and replay their journals. With one loop device
 * alone, write-back would go on during the copy, which would show no single moment; and a direct
 * write would survive without any force.
 */
final class Drive implements Closeable {
  private final FileSystem fileSystem;
  private final Path scratch;
  private final Mount medium;
  private Mount cache;
  private Mount volume;

  Drive(FileSystem fileSystem, Path scratch) throws IOException {
    this.fileSystem = fileSystem;
    this.scratch = scratch;
    Path mediumImage = scratch.resolve("medium.img");
    FileSystem.EXT4.format(mediumImage, 2 * FileSystem.SMALL_BYTES);
    medium = new Mount(mediumImage, scratch.resolve("medium"), "noatime,nobarrier");
    FileSystem.EXT4.format(cacheImage(), 3 * FileSystem.SMALL_BYTES / 2);
    cache = mountCache();
    fileSystem.format(volumeImage(), FileSystem.SMALL_BYTES);
    volume = mountVolume();
  }

  private Path cacheImage() {
    return medium.resolve("cache.img");
  }

  private Path volumeImage() {
    return cache.resolve("volume.img");
  }

  private Mount mountCache() throws IOException {
    return new Mount(cacheImage(), scratch.resolve("cache"), "noatime");
  }

  private Mount mountVolume() throws IOException {
    return new Mount(volumeImage(), scratch.resolve("volume"), "defaults");
  }

  FileSystem fileSystem() {
    return fileSystem;
  }

  /** Returns a path in the file system under test. */
  Path resolve(String name) {
    return volume.resolve(name);
  }

  /** Cuts the power under a running workload, and brings the drive back. */
  void cutPower(Victim victim) throws IOException, InterruptedException {
    Path stored = killAndCopyWhatIsStored(victim);
    victim.lastWords();
    restartFrom(stored);
  }

  private Path killAndCopyWhatIsStored(Victim victim) throws IOException {
    Path copy = scratch.resolve("last-cut.img");
    medium.whileFrozen(
        () -> {
          FileTime frozenAt = Files.getLastModifiedTime(cacheImage());
          victim.kill(); // before the thaw, or it could report a force that ended after the cut
          copySparse(cacheImage(), copy);
          if (!Files.getLastModifiedTime(cacheImage()).equals(frozenAt)) {
            throw new IOException("This kernel lets a loop device write to a frozen file system");
          }
        });
    return copy;
  }

  private void restartFrom(Path stored) throws IOException {
    volume.close();
    cache.close();
    copySparse(stored, cacheImage());
    cache = mountCache();
    volume = mountVolume();
  }

  private static void copySparse(Path from, Path to) throws IOException {
    Tools.run("cp", "--sparse=always", "--remove-destination", from, to);
  }

  @Override
  public void close() throws IOException {
    volume.close();
    cache.close();
    medium.close();
  }
}
