package io.ferrylog.examples.kv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs each Java block of a page, as the body of a method. */
class DocumentedCodeTest {
  private static final Path PROJECT = Path.of("../..");
  private static final Pattern JAVA_BLOCK =
      Pattern.compile("^ *```java\\R(.*?)^ *```", Pattern.MULTILINE | Pattern.DOTALL);
  private static final String PROGRAM =
      """
      import static java.nio.charset.StandardCharsets.*;
      import static java.nio.file.StandardOpenOption.*;
      import io.ferrylog.*;
      import io.ferrylog.error.*;
      import io.ferrylog.stream.*;
      import io.ferrylog.testkit.*;
      import java.io.*;
      import java.nio.*;
      import java.nio.channels.*;
      import java.nio.file.*;
      import java.time.*;
      import java.util.*;
      import java.util.concurrent.*;
      import java.util.concurrent.locks.*;
      import javax.crypto.*;

      public class Block {
        public static void run(Path directory) throws Exception {
          BODY
        }
      }
      """;

  @TempDir Path scratch;

  @TestFactory
  Stream<DynamicTest> theReadmesCodeRuns() throws IOException {
    return blocksOf("README.md", PROGRAM);
  }

  @TestFactory
  Stream<DynamicTest> theOperationsPagesCodeRuns() throws IOException {
    return blocksWithOpenLog("docs/operations.md");
  }

  @TestFactory
  Stream<DynamicTest> theGuidesCodeRuns() throws IOException {
    return blocksWithOpenLog("docs/guide.md");
  }

  @TestFactory
  Stream<DynamicTest> theTestKitPagesCodeRuns() throws IOException {
    return blocksOf("docs/test-kit.md", PROGRAM);
  }

  @TestFactory
  Stream<DynamicTest> theStreamsPagesCodeRuns() throws IOException {
    return blocksOf("docs/streams.md", PROGRAM);
  }

  @TestFactory
  Stream<DynamicTest> theEncryptionPagesCodeRuns() throws IOException {
    return blocksOf("docs/encryption.md", PROGRAM);
  }

  private Stream<DynamicTest> blocksWithOpenLog(String page) throws IOException {
    String withOpenLog = "try (Wal wal = Wal.open(directory.resolveSibling(\"wal\"))) { BODY }";
    return blocksOf(page, PROGRAM.replace("BODY", withOpenLog));
  }

  private Stream<DynamicTest> blocksOf(String page, String program) throws IOException {
    String text = Files.readString(PROJECT.resolve(page));
    List<MatchResult> blocks = JAVA_BLOCK.matcher(text).results().toList();
    assertThat(blocks).as("Java blocks in " + page).isNotEmpty();
    return blocks.stream()
        .map(
            block ->
                dynamicTest(
                    page + ":" + text.substring(0, block.start(1)).lines().count(),
                    () -> compileAndRun(program.replace("BODY", block.group(1)))));
  }

  private void compileAndRun(String source) throws IOException {
    Path folder = Files.createTempDirectory(scratch, "block");
    Path file = Files.writeString(folder.resolve("Block.java"), source);
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, errors, "-proc:none", "-encoding", "UTF-8", file.toString());
    assertThat(status).as(errors.toString(UTF_8)).isZero();

    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      Path directory = Files.createDirectory(folder.resolve("log"));
      assertTimeoutPreemptively(
          Duration.ofMinutes(1),
          () -> loader.loadClass("Block").getMethod("run", Path.class).invoke(null, directory));
    }
  }
}
