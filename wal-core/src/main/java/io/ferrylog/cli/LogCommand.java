package io.ferrylog.cli;

import io.ferrylog.internal.directory.LogDirectory;
import io.ferrylog.internal.disk.FileSystemDisk;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import picocli.CommandLine.Parameters;

/** A command, which takes a log's directory as its argument. */
abstract class LogCommand {
  @Parameters(paramLabel = "DIRECTORY", description = "The log's directory.")
  private Path argument = Path.of("");

  /** Returns the exit status. */
  abstract int run(Terminal terminal) throws IOException, InterruptedException;

  /** Returns the argument, which is a directory that exists. */
  final Path directory() throws IOException {
    if (argument.toString().isEmpty()) {
      // More likely a shell variable that was never set than a wish to work here.
      throw new IllegalArgumentException("The directory's name is empty");
    }
    Path path = argument.toAbsolutePath();
    if (!Files.readAttributes(path, BasicFileAttributes.class).isDirectory()) {
      throw new FileSystemException(
          path.toString(),
          null,
          "this is a file, and a log is a whole directory, such as " + path.getParent());
    }
    return path;
  }

  final LogDirectory logDirectory() throws IOException {
    return new LogDirectory(FileSystemDisk.INSTANCE, directory());
  }
}
