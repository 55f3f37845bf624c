package io.ferrylog.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ferrylog.Logs;
import io.ferrylog.Wal;
import io.ferrylog.packaging.Installed.Outcome;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What only a real process shows of the tool: its jar, pipes, signals and rights. */
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CliJarIT {
  @TempDir Path scratch;
  @TempDir Path log;

  @BeforeEach
  void fill() throws IOException {
    try (Wal wal = Wal.open(log, Logs.small().build())) {
      Logs.append(wal, 300, 1000);
    }
  }

  @Test
  void knowsItsVersion() throws Exception {
    assertThat(Installed.run(tool("--version"), scratch))
        .isEqualTo(new Outcome(0, List.of("ferrylog " + Installed.VERSION), List.of()));
  }

  @Test
  void verifiesALogThatAnotherProcessHasOpen() throws Exception {
    try (Wal wal = Wal.open(log, Logs.small().build())) {
      wal.commit(new byte[1]);
      String verdict = "Healthy: 301 records verified, from LSN 4096 to LSN " + wal.durableLsn();
      assertThat(Installed.run(tool("verify", log), scratch))
          .isEqualTo(new Outcome(0, List.of(verdict), List.of()));
    }
  }

  @Test
  void aReaderThatLeavesThePipeEndsTheDump() throws Exception {
    Path err = scratch.resolve("stderr");
    Process dump = tool("dump", "--follow", log).redirectError(err.toFile()).start();
    try (BufferedReader out = dump.inputReader(StandardCharsets.UTF_8)) {
      assertThat(out.readLine()).isEqualTo("LSN 4096, 1000 bytes");
    }
    assertThat(Installed.await(dump)).isEqualTo(2);
    assertThat(Files.readAllLines(err)).singleElement().asString().contains("Cannot write");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void benchRemovesItsFolderWhenItIsStopped() throws Exception {
    Process bench = tool("bench", "--threads=2", "--duration=1min", scratch).start();
    try (BufferedReader out = bench.inputReader(StandardCharsets.UTF_8)) {
      assertThat(out.readLine()).startsWith("Durable commits");
      assertThat(scratch).isDirectoryContaining("glob:**/ferrylog-bench-*");
    } finally {
      bench.destroy();
    }
    Installed.await(bench);
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFileThatMayNotBeReadIsNotCalledDamaged() throws Exception {
    Path control = log.resolve("ferrylog.control");
    Files.setPosixFilePermissions(control, Set.of());
    ProcessBuilder verify = tool("verify", log);
    if (Files.isReadable(control)) {
      // Root reads anything, unless it gives up the capabilities to.
      Path setpriv = Path.of("/usr/bin/setpriv");
      assumeTrue(Files.isExecutable(setpriv), "as root, this needs setpriv");
      verify.command().addAll(0, List.of(setpriv + "", "--bounding-set=-all", "--inh-caps=-all"));
    }
    String line = "ferrylog: " + control + ": permission denied. Run this as the log's owner";
    assertThat(Installed.run(verify, scratch)).isEqualTo(new Outcome(2, List.of(), List.of(line)));
  }

  private static ProcessBuilder tool(Object... args) {
    ProcessBuilder java = Installed.java(args);
    java.command().addAll(1, List.of("-jar", Installed.jar("-cli").toString()));
    return java;
  }
}
