package io.ferrylog.crash;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** The file of another program, which takes the space of a file system. */
record Ballast(Path path) {
  private static final int BLOCK_BYTES = 4096;

  /** Creates the file, so large that about this much stays free. */
  void leaveFree(long bytes) throws IOException {
    Files.createFile(path);
    Tools.run("fallocate", "--length", Files.getFileStore(path).getUsableSpace() - bytes, path);
  }

  /** Takes every block that it can get. */
  void takeLastBlocks() throws IOException {
    try (FileChannel file = FileChannel.open(path, StandardOpenOption.APPEND)) {
      long sizeBefore;
      do {
        sizeBefore = file.size();
        growUntilFull(file);
        file.force(true); // gives back blocks that were set aside for the writes
      } while (file.size() > sizeBefore);
    }
  }

  private static void growUntilFull(FileChannel file) {
    try {
      while (true) {
        file.write(ByteBuffer.allocate(BLOCK_BYTES));
      }
    } catch (IOException full) {
      // That is the aim.
    }
  }

  /** Empties the file first, since XFS frees the blocks of a deleted one only some time later. */
  void remove() throws IOException {
    if (Files.exists(path)) {
      Files.write(path, new byte[0]);
      Files.delete(path);
    }
  }
}
