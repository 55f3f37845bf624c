package io.ferrylog.examples.raftkv.cluster;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.file.PathUtils;

/** A run that starts node processes and must leave none behind. */
public interface Program {
  void runIn(Path directory) throws Exception;

  /**
   * Runs the program in a new temporary directory and exits: with 0 after deleting the directory,
   * or with 1 if the program threw. It also exits when its parent, normally Maven, is gone.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing comes after System.exit.
  static void runAndExit(String name, Program program) {
    // If this process is killed outright, the nodes see their standard input end.
    Runtime.getRuntime().addShutdownHook(new Thread(Program::killChildren));
    ProcessHandle.current()
        .parent()
        .map(ProcessHandle::onExit)
        .ifPresent(parentExit -> parentExit.thenRun(() -> System.exit(1)));

    Path directory = null;
    try {
      directory = Files.createTempDirectory(name + "-").toAbsolutePath();
      program.runIn(directory);
      PathUtils.deleteDirectory(directory);
    } catch (Exception | Error e) {
      e.printStackTrace();
      System.err.println("FAILED: " + e.getMessage());
      if (directory != null) {
        System.err.println("The nodes' files and output are kept in " + directory);
      }
      System.exit(1);
    }
    System.exit(0);
  }

  private static void killChildren() {
    for (ProcessHandle child : ProcessHandle.current().children().toList()) {
      child.destroyForcibly();
      child.onExit().join();
    }
  }
}
